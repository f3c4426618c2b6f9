// Finds an arch's code object in what a program registers or loads.
#pragma once

#include <string>

#include "machine/arch.hpp"

namespace ckb::emulator {

/// `image` is an offload bundle, compressed or not, or a bare code object. Returns the bytes of the
/// code object, or nothing if there is none for the arch.
std::string extract_code_object(const void* image, const Arch& arch);

}  // namespace ckb::emulator
