// The part of MessagePack in which code objects and kpack archives describe themselves.
#pragma once

#include <string_view>
#include <vector>

#include "loader/bytes.hpp"

namespace ckb::emulator {

struct PackedValue {
  u64 number = 0;
  std::string_view text = {};
  /// An array's items, or a map's keys and values in turn.
  std::vector<PackedValue> items = {};

  /// A map's value, which is empty if the key is missing.
  const PackedValue& operator[](std::string_view key) const;
};

/// Reads one value, and moves `bytes` past it.
PackedValue unpack(Bytes& bytes);

}  // namespace ckb::emulator
