#include "instructions/dpp.hpp"

#include <algorithm>

#include "instructions/values.hpp"

namespace ckb::emulator {
namespace {

constexpr int kRow = 16, kBank = 4, kNoLane = -1;

/// Gives the lane that a lane reads, or kNoLane.
using Pattern = std::function<int(int lane)>;

Pattern within_row(auto position) {
  return [=](int lane) {
    const int chosen = position(lane % kRow);
    return chosen < 0 || chosen >= kRow ? kNoLane : lane / kRow * kRow + chosen;
  };
}

Pattern take_pattern(Statement& s) {
  if (const auto list = s.take_list("quad_perm"); list.size() == 4) {
    return [=](int lane) { return lane / 4 * 4 + list[lane % 4]; };
  }
  if (const auto list = s.take_list("dpp8"); list.size() == 8) {
    return [=](int lane) { return lane / 8 * 8 + list[lane % 8]; };
  }
  if (const auto n = s.take_number("row_shl")) return within_row([=](int i) { return i + *n; });
  if (const auto n = s.take_number("row_shr")) return within_row([=](int i) { return i - *n; });
  if (const auto n = s.take_number("row_ror"))
    return within_row([=](int i) { return (i - *n) & 15; });
  if (const auto n = s.take_number("row_xmask")) return within_row([=](int i) { return i ^ *n; });
  for (const char* name : {"row_share", "row_newbcast"}) {
    if (const auto n = s.take_number(name)) return within_row([=](int) { return *n; });
  }
  if (s.take("row_mirror")) return [](int lane) { return lane ^ 15; };
  if (s.take("row_half_mirror")) return [](int lane) { return lane ^ 7; };
  if (s.take("wave_shl")) return [](int lane) { return lane < 63 ? lane + 1 : kNoLane; };
  if (s.take("wave_shr")) return [](int lane) { return lane > 0 ? lane - 1 : kNoLane; };
  if (s.take("wave_rol")) return [](int lane) { return (lane + 1) & 63; };
  if (s.take("wave_ror")) return [](int lane) { return (lane - 1) & 63; };
  if (const auto n = s.take_number("row_bcast")) {
    return
        [size = *n + 1](int lane) -> int { return lane < size ? kNoLane : lane / size * size - 1; };
  }
  fault("unknown DPP pattern.");
}

}  // namespace

Action bind_dpp(Statement& statement, const Binder& bind_plain) {
  if (statement.mnemonic.starts_with("v_cmpx")) fault("v_cmpx with DPP is not modelled.");
  const bool by_eight =
      std::ranges::any_of(statement.modifiers, [](auto& each) { return each.starts_with("dpp8"); });
  const Pattern pattern = take_pattern(statement);
  const i64 rows = statement.take_number("row_mask").value_or(15);
  const i64 banks = statement.take_number("bank_mask").value_or(15);
  // Otherwise a lane with nothing to read is left as it was.
  const bool reads_zero = statement.take("bound_ctrl") || by_eight;
  const bool reads_inactive = statement.take("fi").has_value();
  std::array<i8, kMaxLanes> from;
  u64 enabled = 0;
  for (int lane = 0; lane < kMaxLanes; ++lane) {
    from[lane] = pattern(lane);
    enabled |= u64(rows >> lane / kRow & banks >> lane % kRow / kBank & 1) << lane;
  }

  // A carry's mask may come between the result and the source.
  const std::size_t position = statement.operand(1).kind == Operand::Kind::vector ? 1 : 2;
  const Operand source =
      Operand::vector(statement.vector_register(position), statement.operand(position).count);
  constexpr int kGathered = kFirstTemporary + 2;
  statement.operand(position).index = kGathered;
  const Action plain = bind_plain(statement);
  statement.operands.push_back(source);

  return [=](Wave& wave) {
    const u64 exec = wave.exec();
    u64 written = exec & enabled;
    for (int lane = 0; lane < wave.lanes; ++lane) {
      const bool valid = from[lane] != kNoLane && (reads_inactive || exec >> from[lane] & 1);
      if (!valid && !reads_zero) written &= ~(u64{1} << lane);
      for (int row = 0; row < source.count; ++row) {
        wave.vgprs[kGathered + row][lane] = valid ? wave.vgprs[source.index + row][from[lane]] : 0;
      }
    }
    wave.set_sgpr_pair(kExec, written);
    plain(wave);
    wave.set_sgpr_pair(kExec, exec);
  };
}

}  // namespace ckb::emulator
