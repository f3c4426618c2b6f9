// How registers are numbered and stored.
#pragma once

#include <bit>
#include <cstdint>

namespace ckb::emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

constexpr int kMaxLanes = 64;

/// What registers and memory hold until they are written: a NaN in every float type but FNUZ.
constexpr u8 kPoison = 0xFF;

/// One vector register: a dword for each lane.
struct alignas(64) Row {
  u32 lane[kMaxLanes];
  u32& operator[](int index) { return lane[index]; }
  u32 operator[](int index) const { return lane[index]; }
};

/// All registers share one numbering: VGPRs, AGPRs, then the scalar ones.
enum Register : u16 {
  kFirstVgpr = 0,
  kFirstAgpr = 256,
  /// The emulator's own, for instructions that it runs in several steps.
  kFirstTemporary = 512,
  kFirstSgpr = 520,
  kVcc = kFirstSgpr + 106,
  kFirstTtmp = kVcc + 2,
  kM0 = kFirstTtmp + 16,
  kExec = kM0 + 1,
  kScc = kExec + 2,
  kFlatScratch = kScc + 1,
  /// The emulator's own, in the place of an operand's missing registers: to read, and to write.
  kZero = kFlatScratch + 2,
  kDiscarded,
  kRegisterCount,
};

/// The upper halves of the flat addresses that mean LDS and scratch. No host pointer has them.
constexpr u64 kSharedAperture = u64{1} << 60;
constexpr u64 kPrivateAperture = u64{2} << 60;

/// Calls `visit` with each lane of a mask.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_lane(u64 mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace ckb::emulator
