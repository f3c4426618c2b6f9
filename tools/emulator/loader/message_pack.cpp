#include "loader/message_pack.hpp"

namespace ckb::emulator {
namespace {

Bytes take(Bytes& bytes, u64 size) {
  const Bytes taken = slice(bytes, 0, size);
  bytes = bytes.subspan(size);
  return taken;
}

u64 take_number(Bytes& bytes, int size) {
  u64 number = 0;
  for (const u8 byte : take(bytes, size)) number = number << 8 | byte;
  return number;
}

PackedValue take_text(Bytes& bytes, u64 size) { return {.text = as_text(take(bytes, size))}; }

PackedValue take_items(Bytes& bytes, u64 count) {
  PackedValue value;
  while (count-- > 0) value.items.push_back(unpack(bytes));
  return value;
}

}  // namespace

const PackedValue& PackedValue::operator[](std::string_view key) const {
  static const PackedValue kMissing;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i].text == key) return items[i + 1];
  }
  return kMissing;
}

PackedValue unpack(Bytes& bytes) {
  const u8 tag = take_number(bytes, 1);
  switch (tag) {
    case 0x00 ... 0x7F:
      return {tag};
    case 0x80 ... 0x8F:
      return take_items(bytes, 2 * (tag - 0x80));
    case 0x90 ... 0x9F:
      return take_items(bytes, tag - 0x90);
    case 0xA0 ... 0xBF:
      return take_text(bytes, tag - 0xA0);
    case 0xC0:
    case 0xC2 ... 0xC3:
      return {tag == 0xC3};
    // An archive's free-form metadata may hold binary data, floats and negative numbers.
    case 0xC4 ... 0xC6:
      take(bytes, take_number(bytes, 1 << (tag - 0xC4)));
      return {};
    case 0xCA ... 0xCB:
      take(bytes, 4 << (tag - 0xCA));
      return {};
    case 0xD0 ... 0xD3:
      return {take_number(bytes, 1 << (tag - 0xD0))};
    case 0xE0 ... 0xFF:
      return {};
    case 0xCC ... 0xCF:
      return {take_number(bytes, 1 << (tag - 0xCC))};
    case 0xD9 ... 0xDB:
      return take_text(bytes, take_number(bytes, 1 << (tag - 0xD9)));
    case 0xDC ... 0xDD:
      return take_items(bytes, take_number(bytes, 2 << (tag - 0xDC)));
    case 0xDE ... 0xDF:
      return take_items(bytes, 2 * take_number(bytes, 2 << (tag - 0xDE)));
  }
  fault("the device code's metadata has the unknown MessagePack tag 0x%x.", tag);
}

}  // namespace ckb::emulator
