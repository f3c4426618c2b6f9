// Runs a kernel's grid.
#pragma once

#include <array>
#include <span>

#include "checks/allocations.hpp"
#include "loader/code_object.hpp"

namespace ckb::emulator {

using Sizes = std::array<u32, 3>;

struct Launch {
  CodeObject& code;
  const Kernel& kernel;
  /// In workgroups.
  Sizes grid;
  Sizes block;
  u32 dynamic_lds_bytes;

  u64 workgroups() const { return u64{grid[0]} * grid[1] * grid[2]; }
  u64 work_items() const { return u64{block[0]} * block[1] * block[2]; }
  u64 lds_bytes() const { return u64{kernel.descriptor.lds_bytes} + dynamic_lds_bytes; }
};

/// Runs the workgroups on all cores. `arguments` is the kernarg segment, but for what HIP adds.
void run(const Launch& launch, std::span<const u8> arguments, Allocations& memory);

}  // namespace ckb::emulator
