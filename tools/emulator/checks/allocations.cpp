#include "checks/allocations.hpp"

#include <sys/mman.h>

#include "checks/fault.hpp"

namespace ckb::emulator {
namespace {

/// Unused addresses after each allocation, so that an overrun doesn't land in the next one.
constexpr u64 kGap = 64 << 20;

}  // namespace

Pages::Pages(u64 size) : size_(size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<u8*>(pages);
}

Pages::~Pages() { munmap(data_, size_); }

Allocation::Allocation(u64 size, bool host_writes)
    : owned_(std::make_unique<Pages>(size + kGap)),
      written_(host_writes ? nullptr : std::make_unique<Pages>(size)),
      start_(address_of(owned_->data())),
      size_(size),
      on_host_(host_writes) {
  // All pages at once cost less than a fault for each. An older Linux refuses, which does no harm.
  constexpr int kPopulateWrite = 23;
  madvise(owned_->data(), size, kPopulateWrite);
  std::memset(owned_->data(), kPoison, size);
}

Allocation::Allocation(void* data, u64 size)
    : start_(address_of(data)), size_(size), on_host_(true) {}

void Allocation::note_write(u64 address, u64 bytes) {
  if (bytes == size_) written_.reset();
  mark_written(address, bytes);
}

void Allocation::note_copy(u64 address, const Allocation& source, u64 from, u64 bytes) {
  if (source.is_written(from, bytes)) return note_write(address, bytes);
  if (on_host_) return;
  if (wholly_written()) {
    written_ = std::make_unique<Pages>(size_);
    mark_written(start_, size_);
  }
  std::memmove(flags(address), source.flags(from), bytes);
}

Allocation& Allocations::add(Allocation allocation) {
  const u64 start = allocation.start();
  return by_start_.insert_or_assign(start, std::move(allocation)).first->second;
}

bool Allocations::remove(const void* start) { return by_start_.erase(address_of(start)) > 0; }

Allocation* Allocations::find(u64 address, u64 bytes) {
  auto next = by_start_.upper_bound(address);
  if (next == by_start_.begin()) return nullptr;
  Allocation& allocation = (--next)->second;
  return allocation.holds(address, bytes) ? &allocation : nullptr;
}

const Allocation& Allocations::require(u64 address, u64 bytes) {
  if (const Allocation* allocation = find(address, bytes)) return *allocation;
  std::string place;
  u64 least_distance = kGap;
  for (const auto& [start, allocation] : by_start_) {
    const u64 distance =
        address < start ? start - address : address + bytes - start - allocation.size();
    if (distance < least_distance) {
      least_distance = distance;
      place =
          text(" They are at offset %ld of one of %lu bytes.", address - start, allocation.size());
    }
  }
  fault("%lu bytes at 0x%lx are outside every allocation.%s", bytes, address, place.c_str());
}

void Allocations::refuse_unwritten(const Allocation& allocation, u64 address) {
  while (allocation.is_written(address, 1)) ++address;
  fault(
      "it reads offset %lu of an allocation of %lu bytes, which was never written.\n"
      "  For a program that never fills its inputs, `ckb emulate` has --zero-memory.",
      address - allocation.start(), allocation.size());
}

u64 Allocations::total_size() const {
  u64 total = 0;
  for (const auto& [start, allocation] : by_start_) total += allocation.size();
  return total;
}

}  // namespace ckb::emulator
