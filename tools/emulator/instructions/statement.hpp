// One line of LLVM's disassembly, taken apart.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "instructions/instruction.hpp"
#include "machine/arch.hpp"

namespace ckb::emulator {

struct Operand {
  enum class Kind : u8 { none, vector, scalar, integer, real };

  Kind kind = Kind::none;
  /// The first register, and how many.
  u16 index = 0;
  u16 count = 0;
  i64 integer = 0;
  f64 real = 0;
  bool negated = false;
  bool absolute = false;
  bool sign_extended = false;
  bool upper_half = false;
  /// A load fills it later, so an earlier load of it need not have arrived.
  bool loaded = false;

  static Operand vector(int index, int count = 1) { return {Kind::vector, u16(index), u16(count)}; }
  static Operand scalar(int index, int count = 1) { return {Kind::scalar, u16(index), u16(count)}; }
  static Operand constant(i64 value) { return {.kind = Kind::integer, .integer = value}; }
};

/// Where an instruction is.
struct Context {
  const Arch& arch;
  int lanes;
  std::span<const Instruction> function;
  u64 address;
};

/// Whatever binds a statement takes the modifiers that it handles. Any that is left is a Fault.
class Statement {
 public:
  Statement(std::string_view line, const Context& context);

  /// These two fault unless the operand is there.
  Operand& operand(std::size_t position);
  /// The first of the vector registers that an operand names.
  int vector_register(std::size_t position);

  /// The value of `name:value` or `name(value)`, or "" for a bare `name`.
  std::optional<std::string> take(std::string_view name);
  std::optional<i64> take_number(std::string_view name);
  /// The values of `name:[...]`, or none.
  std::vector<int> take_list(std::string_view name);

  /// A lane mask that the instruction implies.
  Operand mask(Register which) const { return Operand::scalar(which, context.lanes / 32); }

  const Context& context;
  /// Without the encoding.
  std::string mnemonic;
  /// "e32", "e64", "sdwa", "dpp", or "" if the instruction has only one.
  std::string encoding;
  std::vector<Operand> operands;
  std::vector<std::string> modifiers;
};

}  // namespace ckb::emulator
