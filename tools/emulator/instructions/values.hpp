// The types that instructions compute with, and how registers hold them.
#pragma once

#include <bit>
#include <concepts>
#include <type_traits>

#include "checks/fault.hpp"
#include "instructions/statement.hpp"
#include "machine/wave.hpp"

namespace ckb::emulator {

template <typename T>
struct Pair {
  T low, high;
};

/// A result with a bit for each lane's mask, such as a carry.
template <typename T>
struct Flagged {
  T value;
  bool flag;
};

struct ValueType {
  /// 1 is a lane's bit of a mask.
  u8 bits = 0;
  bool floating = false;
  bool is_signed = false;
  /// A constant such as 0.5 is an FP16 one.
  bool half_constants = false;
};

template <typename T>
constexpr ValueType kTypeOf = {
    .bits = std::same_as<T, bool> ? 1 : 8 * sizeof(T),
    .floating = std::floating_point<T> || std::same_as<T, f16>,
    .is_signed = std::signed_integral<T>,
    .half_constants = std::same_as<T, f16> || std::same_as<T, Pair<f16>>,
};

template <typename T>
using BitsOf = std::conditional_t<
    sizeof(T) == 8, u64,
    std::conditional_t<sizeof(T) == 4, u32, std::conditional_t<sizeof(T) == 2, u16, u8>>>;

template <typename T>
[[gnu::always_inline]] inline T from_bits(auto bits) {
  if constexpr (std::same_as<T, bool>) return bits != 0;
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <typename T>
[[gnu::always_inline]] inline BitsOf<T> to_bits(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

/// A constant's bits, which depend on the type that is read.
inline u64 constant_bits(const Operand& operand, ValueType type) {
  if (operand.kind == Operand::Kind::real) {
    if (type.half_constants) return to_bits<f16>(static_cast<f32>(operand.real));
    return type.bits == 64 ? to_bits(operand.real) : to_bits<f32>(operand.real);
  }
  // Anything but a small number is a literal, which has only 32 bits.
  const bool literal = operand.integer > 64 && operand.integer <= 0xFFFFFFFF;
  if (literal && type.bits == 64 && type.floating) return operand.integer << 32;
  if (literal && type.is_signed) return static_cast<i32>(operand.integer);
  return operand.integer;
}

/// An operand that is the same for all lanes.
class Uniform {
 public:
  Uniform() = default;
  Uniform(const Operand& operand, ValueType type = kTypeOf<u32>)
      : constant_(operand.count == 0 ? constant_bits(operand, type) : 0) {
    if (operand.kind == Operand::Kind::vector) fault("a vector register is not modelled here.");
    for (int i = 0; i < 2 && i < operand.count; ++i) read_[i] = written_[i] = operand.index + i;
  }

  // With no branch, since the CPU can't foresee which kind of operand comes next.
  u64 read(Wave& wave) const {
    return constant_ | wave.sgpr(read_[0]) | u64{wave.sgpr(read_[1])} << 32;
  }

  void write(Wave& wave, u64 value) const {
    wave.sgpr(written_[0]) = value;
    wave.sgpr(written_[1]) = value >> 32;
  }

 private:
  u64 constant_ = 0;
  u16 read_[2] = {kZero, kZero};
  u16 written_[2] = {kDiscarded, kDiscarded};
};

}  // namespace ckb::emulator
