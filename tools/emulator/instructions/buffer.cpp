// Addresses through a buffer descriptor. CK relies on its range check to leave elements out.
#include "instructions/buffer.hpp"

#include "instructions/memory_access.hpp"
#include "machine/lane_vectors.hpp"

namespace ckb::emulator {
namespace {

constexpr u64 kBaseBits = (u64{1} << 48) - 1;
/// In the descriptor's last dword.
constexpr u32 kRawRangeCheck = 3 << 28;

struct BufferAddressing {
  std::optional<int> lane_offsets;
  int descriptor;
  Uniform wave_offset;
  u32 offset;
  bool selects_range_check;

  void operator()(Wave& wave, u32 skipped, u32 bytes, Targets& targets) const {
    static constexpr Row kZeros = {};
    const Row& offsets = lane_offsets ? wave.vgprs[*lane_offsets] : kZeros;
    const u64 head = wave.sgpr_pair(descriptor), shift = static_cast<u32>(wave_offset.read(wave));
    const u64 base = (head & kBaseBits) + shift, size = wave.sgpr(descriptor + 2);
    const u32 constant = offset + skipped;
    if ((head & ~kBaseBits) == kSwizzledBuffer) {
      // The wave's offset counts all lanes' bytes.
      for (int lane = 0; lane < wave.lanes; ++lane) {
        targets.addresses[lane] = base / wave.lanes + (offsets[lane] + constant);
      }
      targets.scratch = wave.exec();
      return;
    }
    const bool raw =
        !selects_range_check || (wave.sgpr(descriptor + 3) & kRawRangeCheck) == kRawRangeCheck;
    if (head > kBaseBits || !raw) fault("buffers with a stride are not modelled.");

    const auto starts = [&](int first) { return lanes_of(offsets, first) + constant; };
    by_32(wave.lanes, [&](int first) {
      using Addresses = Vector<u64, 32>;
      const Addresses addresses = base + __builtin_convertvector(starts(first), Addresses);
      std::memcpy(&targets.addresses[first], &addresses, sizeof(addresses));
    });
    const auto in_range = [&](u32 length) -> u64 {
      if (shift + length > size) return 0;
      const u32 last = size - shift - length;
      return wave.exec() & mask_where(wave.lanes, [&](int first) { return starts(first) <= last; });
    };
    targets.global = in_range(bytes);
    targets.straddles = targets.global != wave.exec() && (in_range(4) & ~targets.global) != 0;
  }
};

Addressing take_address(Statement& statement, i64 offset) {
  return BufferAddressing{.lane_offsets = statement.take("offen")
                                              ? std::optional(statement.vector_register(0))
                                              : std::nullopt,
                          .descriptor = statement.operand(1).index,
                          .wave_offset = statement.operand(2),
                          .offset = static_cast<u32>(offset),
                          .selects_range_check = statement.context.arch.isa.selects_range_check};
}

}  // namespace

void add_buffer(Table& table) {
  add_accesses(table, {"buffer", take_address, /*data_first=*/true});
}

}  // namespace ckb::emulator
