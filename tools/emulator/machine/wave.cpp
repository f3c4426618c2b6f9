#include "machine/wave.hpp"

#include <cstring>

#include "checks/fault.hpp"
#include "instructions/instruction.hpp"

namespace ckb::emulator {

void Wave::reset(const Instruction* entry, int vgprs_used, int agprs_used, u32 scratch_bytes) {
  std::memset(&vgprs[kFirstVgpr], kPoison, vgprs_used * sizeof(Row));
  std::memset(&vgprs[kFirstAgpr], kPoison, agprs_used * sizeof(Row));
  std::memset(scalars_.data(), kPoison, sizeof(scalars_));
  sgpr(kScc) = 0;
  // A wave of 32 never writes the upper half of these.
  sgpr(kExec + 1) = 0;
  scratch_bytes_ = scratch_bytes;
  scratch_.assign(u64{scratch_bytes} * lanes, kPoison);
  for (const Counter counter : {Counter::vector, Counter::lds, Counter::scalar}) {
    loads.wait(counter, 0);
  }
  lds_accesses_.clear();
  loads_into_lds_.clear();
  across_barrier_.clear();
  signalled_ = false;
  next = entry;
  state = State::running;
}

u64 Wave::run() {
  u64 count = 0;
  for (; state == State::running; ++count) {
    current = next++;
    loads.require_arrived(current->uses);
    current->action(*this);
  }
  return count;
}

void Wave::track_lds(const LdsAccess& access, Counter counter) {
  if (counter == Counter::vector) {
    lds.mark_in_flight(access);
    loads_into_lds_.push_back({access, loads.issued(counter)});
    return;
  }
  lds_accesses_.push_back({access, loads.issued(counter)});
  if (signalled_) across_barrier_.push_back(access);
}

void Wave::wait(Counter counter, unsigned allowed) {
  loads.wait(counter, allowed);
  if (counter == Counter::scalar) return;
  auto& tracked = counter == Counter::lds ? lds_accesses_ : loads_into_lds_;
  auto live = tracked.begin();
  for (; live != tracked.end() && live->number < loads.retired(counter); ++live) {
    if (counter == Counter::lds) continue;
    lds.prolong(index, live->access);
    if (signalled_) across_barrier_.push_back(live->access);
  }
  tracked.erase(tracked.begin(), live);
}

void Wave::signal_barrier() {
  if (signalled_) fault("it signals a barrier, but never waited for the one before.");
  signalled_ = true;
  for (const TrackedAccess& tracked : lds_accesses_) {
    if (tracked.number >= loads.retired(Counter::lds)) across_barrier_.push_back(tracked.access);
  }
}

void Wave::wait_at_barrier() {
  if (!signalled_) fault("it waits for a barrier that it never signalled, which would hang.");
  state = State::at_barrier;
}

void Wave::pass_barrier() {
  for (const LdsAccess& access : across_barrier_) lds.prolong(index, access);
  across_barrier_.clear();
  signalled_ = false;
  state = State::running;
}

u8* Wave::scratch(int lane, u64 offset, int bytes) {
  if (offset > scratch_bytes_ || offset + bytes > scratch_bytes_) {
    fault("%d bytes at scratch offset %ld are outside the lane's %u bytes.", bytes, offset,
          scratch_bytes_);
  }
  return &scratch_[u64{scratch_bytes_} * lane + offset];
}

}  // namespace ckb::emulator
