// What loads, stores and atomics move, by the endings of their mnemonics.
#pragma once

#include <span>
#include <string_view>

#include "instructions/lane_operation.hpp"

namespace ckb::emulator {

constexpr int kMaxRows = 4;

struct Transfer {
  enum class Half { neither, lower, upper };

  /// Each generation's spelling, separated by spaces.
  std::string_view endings;
  int bytes;
  bool is_signed = false;
  /// The half of a register that it fills or stores.
  Half half = Half::neither;

  int rows() const { return (bytes + 3) / 4; }
  /// Whether loaded rows become the registers' values just as they are.
  bool fills_whole(Wave& wave) const {
    return !is_signed && half == Half::neither && wave.exec() == wave.all_lanes;
  }
  /// Puts loaded rows in the active lanes of the registers from `first` on.
  void deliver(Wave& wave, int first, Row* loaded) const;
  /// What to store from the registers from `first` on.
  const Row* collect(Wave& wave, int first, Row& buffer) const;
};

struct Atomic {
  std::string_view endings;
  int bytes;
  u64 (*change)(u64 old, u64 value, u64 expected);
  bool compares = false;

  int rows() const { return bytes / 4; }
  /// A lane's value in the registers from `first` on.
  u64 read(Wave& wave, int first, int lane) const;
  void write(Row* results, int lane, u64 value) const;
};

std::span<const Transfer> loads();
std::span<const Transfer> stores();
std::span<const Atomic> atomics();

}  // namespace ckb::emulator
