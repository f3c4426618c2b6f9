#pragma once

#include "machine/registers.hpp"

namespace ckb::emulator {

/// In the first half of a buffer descriptor: the lanes' dwords are interleaved, as in scratch.
constexpr u64 kSwizzledBuffer = u64{1} << 63;

}  // namespace ckb::emulator
