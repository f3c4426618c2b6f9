// Instructions that move values between lanes, or that depend on a lane's number.
#include <cstdio>

#include "instructions/lane_operation.hpp"

namespace ckb::emulator {
namespace {

bool is_active(Wave& wave, int lane) { return wave.exec() >> lane & 1; }

/// Gives each active lane `value(lane)`.
void fill(Wave& wave, int result, auto value) {
  Row values;
  for (int lane = 0; lane < wave.lanes; ++lane) values[lane] = value(lane);
  Destination::registers(result, 1).write(wave, &values);
}

Action read_first_lane(Statement& statement) {
  return
      [result = Uniform(statement.operand(0)), source = statement.vector_register(1)](Wave& wave) {
        result.write(wave, wave.vgprs[source][std::countr_zero(wave.exec()) % kMaxLanes]);
      };
}

Action read_lane(Statement& statement) {
  const Uniform result(statement.operand(0)), lane(statement.operand(2));
  return [=, source = statement.vector_register(1)](Wave& wave) {
    result.write(wave, wave.vgprs[source][lane.read(wave) % wave.lanes]);
  };
}

Action write_lane(Statement& statement) {
  const Uniform value(statement.operand(1)), lane(statement.operand(2));
  return [=, result = statement.vector_register(0)](Wave& wave) {
    wave.vgprs[result][lane.read(wave) % wave.lanes] = value.read(wave);
  };
}

/// Adds the number of lower lanes whose bits are set in one half of a mask.
Binder count_lower_lanes(int first_lane) {
  return [=](Statement& statement) {
    const Source mask(statement.operand(1), kTypeOf<u32>), sum(statement.operand(2), kTypeOf<u32>);
    return [=, result = statement.vector_register(0)](Wave& wave) {
      Row buffers[2];
      const Row &masks = *mask.read(wave, &buffers[0]), &sums = *sum.read(wave, &buffers[1]);
      fill(wave, result, [&](int lane) {
        return sums[lane] + std::popcount(masks[lane] & ((u64{1} << lane) - 1) >> first_lane);
      });
    };
  };
}

/// Each lane reads a lane of its own row of 16, or of the neighbouring row.
Binder permute_row(int flipped) {
  return [=](Statement& statement) {
    const int result = statement.vector_register(0), source = statement.vector_register(1);
    const Uniform low(statement.operand(2)), high(statement.operand(3));
    std::vector<int> options = statement.take_list("op_sel");
    options.resize(2);
    return [=, reads_inactive = options[0], reads_zero = options[1]](Wave& wave) {
      const u64 choices = static_cast<u32>(low.read(wave)) | high.read(wave) << 32;
      fill(wave, result, [&](int lane) {
        const int from = (lane / 16 * 16 ^ flipped) + (choices >> lane % 16 * 4 & 15);
        if (reads_inactive || is_active(wave, from)) return wave.vgprs[source][from];
        return reads_zero ? 0 : wave.vgprs[result][lane];
      });
    };
  };
}

/// Swaps the odd groups of lanes of one register with the even ones of another.
Binder swap_groups(int size) {
  return [=](Statement& statement) {
    return
        [=, odd = statement.vector_register(0), even = statement.vector_register(1)](Wave& wave) {
          if (wave.exec() != wave.all_lanes)
            fault("a swap of lanes with some inactive is not modelled.");
          for (int lane = 0; lane < wave.lanes; ++lane) {
            if (lane & size) std::swap(wave.vgprs[odd][lane], wave.vgprs[even][lane - size]);
          }
        };
  };
}

/// These go through the LDS unit, so their results need a wait, but they touch no memory.
Action through_lds(Statement& statement, int source_position, auto from) {
  const int result = statement.vector_register(0),
            source = statement.vector_register(source_position);
  statement.operand(0).loaded = true;
  return [=](Wave& wave) {
    wave.loads.issue(Counter::lds, wave.current, result, 1);
    fill(wave, result, [&](int lane) {
      const int other = from(wave, lane);
      return other >= 0 && is_active(wave, other) ? wave.vgprs[source][other] : 0;
    });
  };
}

auto take_addressed_lane(Statement& statement) {
  const u32 offset = statement.take_number("offset").value_or(0);
  return [=, addresses = statement.vector_register(1)](Wave& wave, int lane) -> int {
    return (wave.vgprs[addresses][lane] + offset) / 4 % wave.lanes;
  };
}

Action pull(Statement& statement) {
  return through_lds(statement, 2, take_addressed_lane(statement));
}

/// Where several lanes push to one, the highest wins.
Action push(Statement& statement) {
  return through_lds(statement, 2, [target = take_addressed_lane(statement)](Wave& wave, int lane) {
    int sender = wave.lanes - 1;
    while (sender >= 0 && !(is_active(wave, sender) && target(wave, sender) == lane)) --sender;
    return sender;
  });
}

/// The lane that a lane reads, by the pattern as LLVM spells it.
int swizzled(const std::string& pattern, int lane) {
  const auto matches = [&](const char* format, auto*... values) {
    return std::sscanf(pattern.c_str(), format, values...) == sizeof...(values);
  };
  int n[4];
  char bits[6];
  if (matches("swizzle(QUAD_PERM,%d,%d,%d,%d", n, n + 1, n + 2, n + 3))
    return lane / 4 * 4 + n[lane % 4];
  if (matches("swizzle(BROADCAST,%d,%d", n, n + 1)) return lane / n[0] * n[0] + n[1];
  if (matches("swizzle(SWAP,%d", n)) return lane ^ n[0];
  if (matches("swizzle(REVERSE,%d", n)) return lane ^ (n[0] - 1);
  if (!matches("swizzle(BITMASK_PERM,\"%5s", bits))
    fault("unknown modifier `offset:%s`.", pattern.c_str());
  for (int i = 0, bit = 16; i < 5; ++i, bit /= 2) {
    lane = bits[i] == '0'   ? lane & ~bit
           : bits[i] == '1' ? lane | bit
           : bits[i] == 'i' ? lane ^ bit
                            : lane;
  }
  return lane;
}

Action swizzle(Statement& statement) {
  const std::string pattern = statement.take("offset").value_or("swizzle(BROADCAST,32,0)");
  std::array<i8, kMaxLanes> from;
  for (int lane = 0; lane < kMaxLanes; ++lane) from[lane] = swizzled(pattern, lane);
  return through_lds(statement, 1, [=](Wave&, int lane) -> int { return from[lane]; });
}

}  // namespace

void add_cross_lane(Table& t) {
  t.add("v_readfirstlane_b32", read_first_lane);
  t.add("v_readlane_b32", read_lane);
  t.add("v_writelane_b32", write_lane);
  t.add("v_mbcnt_lo_u32_b32", count_lower_lanes(0));
  t.add("v_mbcnt_hi_u32_b32", count_lower_lanes(32));
  t.add("v_permlane16_b32", permute_row(0));
  t.add("v_permlanex16_b32", permute_row(16));
  t.add("v_permlane16_swap_b32", swap_groups(16));
  t.add("v_permlane32_swap_b32", swap_groups(32));
  t.add("ds_bpermute_b32", pull);
  t.add("ds_permute_b32", push);
  t.add("ds_swizzle_b32", swizzle);
}

}  // namespace ckb::emulator
