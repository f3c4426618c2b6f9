// What the functions of HIP's API share.
#pragma once

#include <hip/hip_runtime_api.h>

#include <mutex>

#include "checks/allocations.hpp"
#include "checks/fault.hpp"

namespace ckb::emulator {

constexpr int kMaxBlockSize = 1024;

/// All of the device's memory. Use it only inside `on_device`.
Allocations& memory();

u64 memory_capacity();

/// Records an error for hipGetLastError, and returns it.
hipError_t fail(hipError_t error);

std::recursive_mutex& device_mutex();

/// Runs `work` alone. Nothing is asynchronous: all work is done when its call returns.
template <typename Work>
auto on_device(Work work) {
  const std::lock_guard lock(device_mutex());
  try {
    return work();
  } catch (const Fault& error) {
    stop(error.what());
  }
}

}  // namespace ckb::emulator
