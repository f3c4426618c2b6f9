#include "machine/launch.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "checks/fault.hpp"
#include "machine/workgroup.hpp"

namespace ckb::emulator {
namespace {

/// The part of an HSA dispatch packet that kernels read.
struct DispatchPacket {
  u16 header, dimensions;
  u16 block[3], unused;
  u32 work_items[3];
  u32 scratch_bytes, lds_bytes;
  u64 rest[4];
};

u16 dimensions(const Launch& launch) {
  const auto spans = [&](int axis) { return launch.grid[axis] > 1 || launch.block[axis] > 1; };
  return spans(2) ? 3 : spans(1) ? 2 : 1;
}

DispatchPacket dispatch_packet(const Launch& launch) {
  DispatchPacket packet = {.dimensions = dimensions(launch),
                           .scratch_bytes = launch.kernel.descriptor.scratch_bytes,
                           .lds_bytes = static_cast<u32>(launch.lds_bytes())};
  for (int axis = 0; axis < 3; ++axis) {
    packet.block[axis] = launch.block[axis];
    packet.work_items[axis] = launch.grid[axis] * launch.block[axis];
  }
  return packet;
}

/// The others are zero: remainders, offsets, and the addresses of services that are not modelled.
u64 hidden_argument(const Launch& launch, std::string_view kind) {
  if (kind.starts_with("hidden_block_count_")) return launch.grid[kind.back() - 'x'];
  if (kind.starts_with("hidden_group_size_")) return launch.block[kind.back() - 'x'];
  if (kind == "hidden_grid_dims") return dimensions(launch);
  if (kind == "hidden_dynamic_lds_size") return launch.dynamic_lds_bytes;
  if (kind == "hidden_shared_base") return kSharedAperture >> 32;
  if (kind == "hidden_private_base") return kPrivateAperture >> 32;
  return 0;
}

std::vector<u8> kernarg_segment(const Launch& launch, std::span<const u8> arguments) {
  // The compiler widens scalar loads, so they may run past the last argument.
  constexpr u32 kWidestLoad = 64;
  std::vector<u8> segment(arguments.begin(), arguments.end());
  segment.resize(launch.kernel.descriptor.kernarg_bytes + kWidestLoad);
  for (const Argument& argument : launch.kernel.arguments) {
    if (!argument.hidden()) continue;
    const u64 value = hidden_argument(launch, argument.kind);
    std::memcpy(&segment[argument.offset], &value, std::min<u64>(argument.size, sizeof(value)));
  }
  return segment;
}

u64 core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// How many workgroups to run, half of them from each end of the grid.
u64 sample_size(u64 workgroups) {
  const char* setting = std::getenv("CKB_EMULATOR_SAMPLE");
  if (setting == nullptr) return workgroups;
  char* end = nullptr;
  const long each_end = std::strtol(setting, &end, 10);
  if (*end != '\0' || each_end < 1) {
    stop(text("CKB_EMULATOR_SAMPLE is '%s', but must be a number of workgroups.", setting));
  }
  return std::min(workgroups, 2 * static_cast<u64>(each_end));
}

void trace(const Launch& launch, u64 workgroups, u64 instructions) {
  const char* path = std::getenv("CKB_EMULATOR_TRACE");
  if (path == nullptr) return;
  std::FILE* file = std::fopen(path, "a");
  if (file == nullptr) stop(text("CKB_EMULATOR_TRACE: can't write %s: %m.", path));
  std::fprintf(file,
               R"({"kernel": "%s", "grid": [%u, %u, %u], "block": [%u, %u, %u], )"
               R"("emulated_workgroups": %lu, "instructions": %lu})"
               "\n",
               launch.kernel.name.c_str(), launch.grid[0], launch.grid[1], launch.grid[2],
               launch.block[0], launch.block[1], launch.block[2], workgroups, instructions);
  std::fclose(file);
}

}  // namespace

void run(const Launch& launch, std::span<const u8> arguments, Allocations& memory) {
  std::vector<u8> kernarg = kernarg_segment(launch, arguments);
  DispatchPacket packet = dispatch_packet(launch);
  memory.add({kernarg.data(), kernarg.size()});
  memory.add({&packet, sizeof(packet)});

  const u64 total = launch.workgroups(), chosen = sample_size(total);
  std::atomic<u64> taken = 0, instructions = 0;
  const auto work = [&] {
    Workgroup workgroup(launch, memory, {address_of(kernarg.data()), address_of(&packet)});
    for (u64 turn; (turn = taken++) < chosen;) {
      instructions += workgroup.run(turn < chosen / 2 ? turn : total - chosen + turn);
    }
  };
  // Not on the caller's thread, whose rounding and denormal modes are its own business.
  std::vector<std::thread> threads(std::min(chosen, core_count()));
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();

  memory.remove(kernarg.data());
  memory.remove(&packet);
  if (chosen < total) {
    notice(text("sampled: ran the first and last %lu of %lu workgroups, so the result is partial.",
                chosen / 2, total));
    // The next kernel may read what the others would have written.
    memory.allow_unwritten();
  }
  trace(launch, chosen, instructions);
}

}  // namespace ckb::emulator
