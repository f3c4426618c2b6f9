// Finds a code object in .kpack archives, by the rules of ROCm's librocm_kpack.
#pragma once

#include <string>
#include <vector>

#include "machine/registers.hpp"

namespace ckb::emulator {

/// The numbers are AMD's.
enum class KpackStatus {
  success = 0,
  invalid_format = 3,
  no_entry = 5,
  disabled = 8,
  invalid_marker = 12,
  no_archive = 13,
  no_arch = 14,
};

struct KpackRequest {
  const void* marker;
  /// The file that holds the marker. Relative paths start in its folder.
  std::string binary;
  u32 index;
  /// The GPU's target ID, then its family's generic one.
  std::vector<std::string> targets;
};

KpackStatus load_from_kpack(const KpackRequest& request, std::string& code_object);

}  // namespace ckb::emulator
