// Many lanes at once, in the CPU's vector registers.
#pragma once

#include "machine/registers.hpp"

namespace ckb::emulator {

template <typename T, int kCount>
using Vector [[gnu::aligned(sizeof(T))]] = T __attribute__((ext_vector_type(kCount)));

/// Half of a wave of 64, or all of a wave of 32.
using Dwords = Vector<u32, 32>;

template <int kCount = 32>
[[gnu::always_inline]] inline Vector<u32, kCount>& lanes_of(Row& row, int first) {
  return *reinterpret_cast<Vector<u32, kCount>*>(&row.lane[first]);
}

template <int kCount = 32>
[[gnu::always_inline]] inline Vector<u32, kCount> lanes_of(const Row& row, int first) {
  return *reinterpret_cast<const Vector<u32, kCount>*>(&row.lane[first]);
}

/// Calls `visit` with the first lane of each 32.
[[gnu::always_inline]] inline void by_32(int lanes, auto visit) {
  [[clang::always_inline]] visit(0);
  if (lanes > 32) [[clang::always_inline]]
    visit(32);
}

/// Each lane's bit of a mask, as 0 or 1.
[[gnu::always_inline]] inline Dwords bits_of(u64 mask, int first) {
  Dwords lanes;
#pragma clang loop unroll(full)
  for (int lane = 0; lane < 32; ++lane) lanes[lane] = lane;
  return Dwords(mask >> first) >> lanes & 1;
}

/// The mask of the lanes in which a comparison holds. `compare` takes the first lane of each 32.
[[gnu::always_inline]] inline u64 mask_where(int lanes, auto compare) {
  using Mask = bool __attribute__((ext_vector_type(32)));
  u64 mask = 0;
  by_32(lanes, [&](int first) {
    mask |= u64{std::bit_cast<u32>(__builtin_convertvector(compare(first), Mask))} << first;
  });
  return mask;
}

}  // namespace ckb::emulator
