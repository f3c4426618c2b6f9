// The stand-in's device memory: host pages that cost nothing until they are written.
#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>

#include "errors.hpp"

namespace {

std::mutex mutex;
// Never destroyed: a program's static objects may free memory as it exits.
auto& allocations = *new std::map<std::uintptr_t, size_t>;

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

bool is_allocated(const void* data, size_t bytes) {
  const std::lock_guard lock(mutex);
  const auto next = allocations.upper_bound(address(data));
  if (next == allocations.begin()) return bytes == 0;
  const auto [start, size] = *std::prev(next);
  return bytes <= size && address(data) - start <= size - bytes;
}

}  // namespace

hipError_t hipMalloc(void** data, size_t bytes) {
  *data = nullptr;
  if (bytes == 0) return hipSuccess;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return fail(hipErrorOutOfMemory);
  const std::lock_guard lock(mutex);
  allocations[address(pages)] = bytes;
  *data = pages;
  return hipSuccess;
}

hipError_t hipFree(void* data) {
  if (data == nullptr) return hipSuccess;
  const std::lock_guard lock(mutex);
  const auto allocation = allocations.extract(address(data));
  if (allocation.empty()) return fail(hipErrorInvalidValue);
  munmap(data, allocation.mapped());
  return hipSuccess;
}

hipError_t hipMemset(void* data, int value, size_t bytes) {
  if (!is_allocated(data, bytes)) return fail(hipErrorInvalidValue);
  // CK's examples clear gigabytes, many times over. Dropping whole pages zeroes them for free.
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t dropped = value == 0 && address(data) % page == 0 ? bytes / page * page : 0;
  madvise(data, dropped, MADV_DONTNEED);
  std::memset(static_cast<char*>(data) + dropped, value, bytes - dropped);
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* data, int value, size_t bytes, hipStream_t) {
  return hipMemset(data, value, bytes);
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  const bool to_device = kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToDevice;
  const bool from_device = kind == hipMemcpyDeviceToHost || kind == hipMemcpyDeviceToDevice;
  if ((to_device && !is_allocated(to, bytes)) || (from_device && !is_allocated(from, bytes))) {
    return fail(hipErrorInvalidValue);
  }
  std::memmove(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t) {
  return hipMemcpy(to, from, bytes, kind);
}
