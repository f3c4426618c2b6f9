#include "loader/program.hpp"

#include <algorithm>
#include <cstdlib>

#include "instructions/statement.hpp"
#include "instructions/table.hpp"
#include "loader/llvm_tools.hpp"

namespace ckb::emulator {
namespace {

/// The instructions of a listing, with only their text and addresses. A line looks like
/// "\ts_load_dword s0, s[4:5], 0x10     // 000000001A00: C0020002 00000010".
std::vector<Instruction> read_listing(std::string_view listing) {
  std::vector<Instruction> instructions;
  for (std::size_t end; (end = listing.find('\n')) != listing.npos;
       listing.remove_prefix(end + 1)) {
    const std::string_view line = listing.substr(0, end);
    const std::size_t comment = line.find("// ");
    if (!line.starts_with('\t') || comment == line.npos) continue;
    const std::size_t last = line.find_last_not_of(' ', comment - 1);
    instructions.push_back({.address = std::strtoull(&line[comment + 3], nullptr, 16),
                            .text = std::string(line.substr(1, last))});
  }
  return instructions;
}

}  // namespace

const Instruction* Program::at(u64 address) {
  const std::lock_guard lock(mutex_);
  if (auto next = code_.function_sizes.upper_bound(address); next != code_.function_sizes.begin()) {
    const auto [start, size] = *--next;
    std::vector<Instruction>& function = functions_[start];
    if (function.empty()) function = decode(start, size);
    if (const Instruction* found = instruction_at(function, address)) return found;
  }
  fault("no instruction starts at 0x%lx.", address);
}

std::vector<Instruction> Program::decode(u64 start, u64 size) const {
  const char* halves = arch_.isa.half_registers ? ",+real-true16" : "";
  std::vector<Instruction> function = read_listing(run_llvm_tool(
      "llvm-objdump",
      {"--disassemble", "--disassemble-zeroes",
       text("--mattr=+wavefrontsize%d%s", wave_size_, halves), text("--start-address=%lu", start),
       text("--stop-address=%lu", start + size), "-"},
      code_.file));
  // A wave that runs past the function's end meets this.
  function.push_back({.address = start + size, .text = "s_code_end"});
  for (Instruction& instruction : function) {
    bind(instruction, {arch_, wave_size_, function, instruction.address});
  }
  return function;
}

}  // namespace ckb::emulator
