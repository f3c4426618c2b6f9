// A code object, loaded into memory as the driver would.
#pragma once

#include <elf.h>

#include <map>
#include <string>

#include "checks/allocations.hpp"
#include "loader/bytes.hpp"
#include "loader/kernel.hpp"
#include "loader/program.hpp"
#include "machine/arch.hpp"

namespace ckb::emulator {

class CodeObject {
 public:
  CodeObject(std::string file, Arch arch, Allocations& memory);
  CodeObject(const CodeObject&) = delete;
  ~CodeObject() { memory_.remove(image_); }

  const Arch& arch() const { return arch_; }
  /// The target ID that it was compiled for.
  const std::string& target() const { return target_; }
  Program& program(int wave_size) { return wave_size == 32 ? wave32_ : wave64_; }

  /// Null if there is none of that name.
  const Kernel* kernel(const std::string& name) const;
  /// A global variable's memory, which is empty if there is none of that name.
  std::span<u8> variable(const std::string& name) const;

 private:
  Bytes bytes() const { return {reinterpret_cast<const u8*>(file_.data()), file_.size()}; }
  Bytes content(const Elf64_Shdr& section) const;
  void load_image(const std::vector<Elf64_Shdr>& sections);
  void read_symbols(const Elf64_Shdr& table, const Elf64_Shdr& names);
  void relocate(const Elf64_Shdr& relocations, const Elf64_Shdr& symbols);
  void read_kernels(Bytes notes);

  const std::string file_;
  const Arch arch_;
  Allocations& memory_;
  u8* image_ = nullptr;
  u64 image_size_ = 0;
  std::string target_;
  std::map<std::string, Elf64_Sym> symbols_;
  std::map<std::string, Kernel> kernels_;
  Code code_;
  Program wave32_{code_, arch_, 32};
  Program wave64_{code_, arch_, 64};
};

}  // namespace ckb::emulator
