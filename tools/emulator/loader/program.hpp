// A code object's instructions. LLVM disassembles each function when it is first needed.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "instructions/instruction.hpp"
#include "loader/bytes.hpp"
#include "machine/arch.hpp"

namespace ckb::emulator {

struct Code {
  Bytes file;
  /// Where the code object's address 0 is in memory.
  u64 load_address;
  /// By address.
  std::map<u64, u64> function_sizes;
};

class Program {
 public:
  Program(const Code& code, const Arch& arch, int wave_size)
      : code_(code), arch_(arch), wave_size_(wave_size) {}

  /// The instruction at an address of the code object. The rest of its function follows it.
  const Instruction* at(u64 address);

  u64 load_address() const { return code_.load_address; }

 private:
  std::vector<Instruction> decode(u64 start, u64 size) const;

  const Code& code_;
  const Arch& arch_;
  const int wave_size_;
  std::mutex mutex_;
  std::map<u64, std::vector<Instruction>> functions_;
};

}  // namespace ckb::emulator
