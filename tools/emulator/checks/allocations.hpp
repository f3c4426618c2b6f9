// Device memory, which is host memory. It finds accesses outside an allocation, and reads of bytes
// that were never written.
#pragma once

#include <cstring>
#include <map>
#include <memory>

#include "machine/registers.hpp"

namespace ckb::emulator {

/// Zeroed pages that cost nothing until they are touched.
class Pages {
 public:
  /// Throws std::bad_alloc.
  explicit Pages(u64 size);
  Pages(const Pages&) = delete;
  ~Pages();
  u8* data() const { return data_; }

 private:
  u8* data_;
  u64 size_;
};

class Allocation {
 public:
  /// New memory. Only writes through HIP or by kernels can be seen, so memory that the host may
  /// write directly counts as written.
  Allocation(u64 size, bool host_writes);
  /// Memory that someone else owns.
  Allocation(void* data, u64 size);

  u64 start() const { return start_; }
  u64 size() const { return size_; }
  bool on_host() const { return on_host_; }
  bool holds(u64 address, u64 bytes) const {
    return bytes <= size_ && address - start_ <= size_ - bytes;
  }

  bool wholly_written() const { return written_ == nullptr; }
  bool is_written(u64 address, u64 bytes) const {
    return wholly_written() || std::memchr(flags(address), 0, bytes) == nullptr;
  }
  /// Safe from several threads.
  void mark_written(u64 address, u64 bytes) const {
    if (!wholly_written()) std::memset(flags(address), 1, bytes);
  }

  /// These two are for the host, between launches.
  void note_write(u64 address, u64 bytes);
  void note_copy(u64 address, const Allocation& source, u64 from, u64 bytes);

 private:
  u8* flags(u64 address) const { return written_->data() + (address - start_); }

  std::unique_ptr<Pages> owned_;
  /// A flag for each byte, until all are set at once.
  std::unique_ptr<Pages> written_;
  u64 start_;
  u64 size_;
  bool on_host_;
};

class Allocations {
 public:
  Allocation& add(Allocation allocation);
  /// False if nothing starts there.
  bool remove(const void* start);

  /// The allocation that holds all these bytes, or null.
  Allocation* find(u64 address, u64 bytes);
  /// The same, or a Fault.
  const Allocation& require(u64 address, u64 bytes);
  void require_written(const Allocation& allocation, u64 address, u64 bytes) const {
    if (checks_written_ && !allocation.is_written(address, bytes)) [[unlikely]] {
      refuse_unwritten(allocation, address);
    }
  }

  void allow_unwritten() { checks_written_ = false; }
  u64 total_size() const;

 private:
  [[noreturn]] static void refuse_unwritten(const Allocation& allocation, u64 address);

  std::map<u64, Allocation> by_start_;
  bool checks_written_ = true;
};

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }
inline u8* pointer_to(u64 address) { return reinterpret_cast<u8*>(address); }

}  // namespace ckb::emulator
