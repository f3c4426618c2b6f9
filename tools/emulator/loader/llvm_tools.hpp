// Runs the toolchain's LLVM programs, which CKB_EMULATOR_LLVM locates. They are processes of their
// own, since not every ROCm has a shared libLLVM, and the emulated program may hold another.
#pragma once

#include <string>
#include <vector>

#include "loader/bytes.hpp"

namespace ckb::emulator {

/// Returns the standard output of the tool, whose standard input is `input`.
std::string run_llvm_tool(const std::string& name, std::vector<std::string> arguments, Bytes input);

}  // namespace ckb::emulator
