// The 8-bit floats: E4M3, which AMD calls FP8, and E5M2 or BF8, each in two formats.
#pragma once

#include <array>
#include <cmath>

#include "instructions/arithmetic.hpp"

namespace ckb::emulator {

template <int kMantissaBits, Fp8Format kFormat>
struct Float8 {
  static constexpr bool kFnuz = kFormat == Fp8Format::fnuz;
  static constexpr int kBias = (1 << (6 - kMantissaBits)) - !kFnuz;
  static constexpr bool kHasInfinity = !kFnuz && kMantissaBits == 2;
  /// The code of the largest finite value.
  static constexpr int kLargest = kFnuz ? 0x7F : kHasInfinity ? 0x7B : 0x7E;
  static constexpr u8 kNan = kFnuz ? 0x80 : 0x7F;

  static constexpr std::array<f32, 256> kValues = [] {
    std::array<f32, 256> values;
    f32 value = 0, step = 1.0 / (1 << (kBias - 1 + kMantissaBits));
    for (int code = 0; code < 128; ++code, value += step) {
      values[code] = code <= kLargest                       ? value
                     : kHasInfinity && code == kLargest + 1 ? INFINITY
                                                            : NAN;
      values[code + 128] = -values[code];
      if (code >= 2 << kMantissaBits && code % (1 << kMantissaBits) == 0) step *= 2;
    }
    values[kNan] = NAN;
    return values;
  }();

  static f32 decode(u8 code) { return kValues[code]; }

  /// To the nearest, and ties to even. What is too large becomes infinity, or else NaN.
  static u8 encode(f32 x) {
    if (is_nan(x)) return kNan;
    const f32 magnitude = std::min(std::abs(x), 1e9f);
    const int exponent = std::max(static_cast<int>(to_bits(magnitude) >> 23) - 127, 1 - kBias);
    const int steps = std::rint(std::ldexp(magnitude, kMantissaBits - exponent));
    const int code = ((exponent + kBias - 1) << kMantissaBits) + steps;
    if (kFnuz && code > kLargest) return kNan;
    if (kFnuz && code == 0) return 0;
    return is_negative(x) << 7 | std::min(code, kLargest + 1);
  }
};

template <Fp8Format kFormat>
using Fp8 = Float8<3, kFormat>;
template <Fp8Format kFormat>
using Bf8 = Float8<2, kFormat>;

}  // namespace ckb::emulator
