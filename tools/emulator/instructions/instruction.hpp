// An instruction that is ready to run.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "checks/pending_loads.hpp"

namespace ckb::emulator {

class Wave;

using Action = std::function<void(Wave&)>;

struct Instruction {
  Action action = {};
  /// The registers that must hold their values by now: all but those that it loads.
  UsedRegisters uses = {};
  /// In the code object.
  u64 address;
  std::string text;
};

/// Null if none of the function's instructions starts there.
const Instruction* instruction_at(std::span<const Instruction> function, u64 address);

std::string register_name(int index);

}  // namespace ckb::emulator
