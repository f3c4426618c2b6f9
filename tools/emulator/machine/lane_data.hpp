// Moves lanes' bytes between memory and consecutive registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "checks/fault.hpp"
#include "machine/lane_vectors.hpp"

namespace ckb::emulator {
namespace detail {

using Four = Vector<u32, 4>;
using Eight = Vector<u32, 8>;

/// Transposes two 4 by 4 blocks that lie side by side.
[[gnu::always_inline]] inline std::array<Eight, 4> transposed(const std::array<Eight, 4>& v) {
  const auto low = [](Eight a, Eight b) {
    return __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
  };
  const auto high = [](Eight a, Eight b) {
    return __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  };
  const Eight a = low(v[0], v[2]), b = low(v[1], v[3]), c = high(v[0], v[2]), d = high(v[1], v[3]);
  return {low(a, b), high(a, b), low(c, d), high(c, d)};
}

}  // namespace detail

/// Loads every lane from `place(lane)`. Less than a dword is extended with zeros.
template <int kBytes>
[[gnu::always_inline]] inline void load_lanes(Row* rows, u64 lanes, auto place) {
  using namespace detail;
  const auto load = [&](u64 lane) {
    u32 dwords[4] = {};
    std::memcpy(dwords, place(lane), kBytes);
    return std::bit_cast<Four>(dwords);
  };
  for (u64 first = 0; first < lanes; first += 8) {
    const auto pair = [&](int i) {
      return __builtin_shufflevector(load(first + i), load(first + i + 4), 0, 1, 2, 3, 4, 5, 6, 7);
    };
    const auto dwords = transposed({pair(0), pair(1), pair(2), pair(3)});
#pragma clang loop unroll(full)
    for (int row = 0; 4 * row < kBytes; ++row) lanes_of<8>(rows[row], first) = dwords[row];
  }
}

template <int kBytes>
[[gnu::always_inline]] inline void store_lane(const Row* rows, int lane, u8* to) {
  for (int done = 0; done < kBytes; done += 4) {
    const u32 dword = rows[done / 4][lane];
    std::memcpy(to + done, &dword, std::min(kBytes, 4));
  }
}

/// Stores every lane at `place(lane)`, in order.
template <int kBytes>
[[gnu::always_inline]] inline void store_lanes(const Row* rows, u64 lanes, auto place) {
  using namespace detail;
  for (u64 first = 0; first < lanes; first += 8) {
    const auto row = [&](int i) { return 4 * i < kBytes ? lanes_of<8>(rows[i], first) : Eight(); };
    const std::array<Eight, 4> dwords = {row(0), row(1), row(2), row(3)},
                               pairs = transposed(dwords);
    // Before the first store, which for all the compiler knows may change them.
    u8* places[8];
#pragma clang loop unroll(full)
    for (int i = 0; i < 8; ++i) places[i] = place(first + i);
#pragma clang loop unroll(full)
    for (int i = 0; i < 8; ++i) {
      const Four values = kBytes <= 4 ? Four(dwords[0][i]) : i < 4 ? pairs[i].lo : pairs[i - 4].hi;
      std::memcpy(places[i], &values, kBytes);
    }
  }
}

/// Calls `run<bytes>()`, so that the loop over lanes is compiled for that size.
template <typename Run>
[[gnu::always_inline]] inline void with_size(int bytes, Run run) {
  switch (bytes) {
    case 1:
      return run.template operator()<1>();
    case 2:
      return run.template operator()<2>();
    case 4:
      return run.template operator()<4>();
    case 8:
      return run.template operator()<8>();
    case 12:
      return run.template operator()<12>();
    case 16:
      return run.template operator()<16>();
  }
  fault("an access of %d bytes is not modelled.", bytes);
}

}  // namespace ckb::emulator
