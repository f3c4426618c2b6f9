// Reads binary formats, and refuses what points outside them.
#pragma once

#include <cstring>
#include <span>
#include <string_view>

#include "checks/fault.hpp"
#include "machine/registers.hpp"

namespace ckb::emulator {

using Bytes = std::span<const u8>;

inline Bytes slice(Bytes bytes, u64 offset, u64 size) {
  if (offset > bytes.size() || size > bytes.size() - offset) fault("the device code is cut short.");
  return bytes.subspan(offset, size);
}

template <typename T>
T read_at(Bytes bytes, u64 offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace ckb::emulator
