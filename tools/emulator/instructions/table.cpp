#include "instructions/table.hpp"

#include <algorithm>

#include "checks/fault.hpp"
#include "instructions/dpp.hpp"
#include "machine/wave.hpp"

namespace ckb::emulator {
namespace {

void note_uses(const Statement& statement, UsedRegisters& uses) {
  for (const Operand& operand : statement.operands) {
    for (int i = 0; i < operand.count && !operand.loaded; ++i) uses.add(operand.index + i);
  }
}

Action bind_single(Statement& statement, UsedRegisters& uses) {
  const auto bind_plain = [](Statement& plain) { return instructions().bind(plain); };
  Action action =
      statement.encoding == "dpp" ? bind_dpp(statement, bind_plain) : bind_plain(statement);
  if (!statement.modifiers.empty()) fault("unknown modifier `%s`.", statement.modifiers[0].c_str());
  note_uses(statement, uses);
  return action;
}

/// Both halves of a dual-issue instruction read before either writes.
Action bind_dual(Statement first, Statement second, UsedRegisters& uses) {
  for (Statement* half : {&first, &second}) half->mnemonic.replace(0, sizeof("v_dual"), "v_");
  const Action x = bind_single(first, uses), y = bind_single(second, uses);
  const int result = first.vector_register(0);
  const auto reads_result = [&](const Operand& each) {
    return each.count > 0 && each.index == result;
  };
  if (std::ranges::none_of(second.operands, reads_result)) {
    return [=](Wave& wave) { x(wave), y(wave); };
  }
  return [=](Wave& wave) {
    Row other = wave.vgprs[result];
    x(wave);
    std::swap(other, wave.vgprs[result]);
    y(wave);
    wave.vgprs[result] = other;
  };
}

Action bind_line(std::string_view line, const Context& context, UsedRegisters& uses) {
  if (const std::size_t middle = line.find("::"); middle != line.npos) {
    return bind_dual({line.substr(0, middle), context}, {line.substr(middle + 2), context}, uses);
  }
  Statement statement(line, context);
  return bind_single(statement, uses);
}

}  // namespace

const Table& instructions() {
  // Never destroyed: a program may launch kernels as it exits.
  static const Table& table = *[] {
    auto* table = new Table;
    for (const auto add :
         {add_control, add_scalar_alu, add_scalar_memory, add_integer_arithmetic,
          add_bit_operations, add_float_arithmetic, add_comparisons, add_conversions,
          add_packed_arithmetic, add_cross_lane, add_matrix, add_buffer, add_flat, add_lds}) {
      add(*table);
    }
    return table;
  }();
  return table;
}

void for_each_word(std::string_view words, const std::function<void(const std::string&)>& visit) {
  for (std::size_t start = 0, end = 0; end < words.size(); start = end + 1) {
    end = std::min(words.find(' ', start), words.size());
    visit(std::string(words.substr(start, end - start)));
  }
}

void Table::add(std::string_view names, const Binder& binder) {
  for_each_word(names, [&](const std::string& name) {
    if (!binders_.emplace(name, binder).second) stop(name + " is defined twice.");
  });
}

Action Table::bind(Statement& statement) const {
  auto& modifiers = statement.modifiers;
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    if (const auto variant = binders_.find(statement.mnemonic + "+" + *modifier);
        variant != binders_.end()) {
      modifiers.erase(modifier);
      return variant->second(statement);
    }
  }
  const auto found = binders_.find(statement.mnemonic);
  if (found == binders_.end()) fault("unknown instruction `%s`.", statement.mnemonic.c_str());
  return found->second(statement);
}

void bind(Instruction& instruction, const Context& context) {
  try {
    instruction.action = bind_line(instruction.text, context, instruction.uses);
  } catch (const Fault& error) {
    instruction.action = [error](Wave&) { throw error; };
  }
}

const Instruction* instruction_at(std::span<const Instruction> function, u64 address) {
  const auto found = std::ranges::lower_bound(function, address, {}, &Instruction::address);
  return found != function.end() && found->address == address ? &*found : nullptr;
}

}  // namespace ckb::emulator
