#include "checks/pending_loads.hpp"

#include "checks/fault.hpp"
#include "instructions/instruction.hpp"

namespace ckb::emulator {

void PendingLoads::issue(Counter counter, const Instruction* by, int first, int count) {
  Queue& accesses = queue(counter);
  retire(accesses, kDepth - 1);
  Access& access = accesses.ring[accesses.issued++ % kDepth];
  access = {by, counter, static_cast<u16>(first), static_cast<u16>(count)};
  for (int index = first; index < first + count; ++index) {
    // A load may overwrite another's result only if it is sure to arrive later.
    if (pending_.has(index) &&
        (counter == Counter::scalar || filled_by_[index]->counter != counter)) {
      refuse(index);
    }
    pending_count_ += !pending_.has(index);
    pending_.add(index);
    filled_by_[index] = &access;
  }
}

void PendingLoads::wait(Counter counter, unsigned allowed) {
  if (counter != Counter::scalar || allowed == 0) retire(queue(counter), allowed);
}

void PendingLoads::retire(Queue& queue, unsigned allowed) {
  while (queue.issued - queue.retired > allowed) {
    const Access& access = queue.ring[queue.retired++ % kDepth];
    for (int index = access.first; index < access.first + access.count; ++index) {
      if (filled_by_[index] != &access) continue;
      pending_.remove(index);
      --pending_count_;
    }
  }
}

void PendingLoads::refuse(const RegisterSet& used) const {
  int index = 0;
  while (!used.has(index) || !pending_.has(index)) ++index;
  refuse(index);
}

void PendingLoads::refuse(int index) const {
  fault("%s is used before the wait for its load, `%s`.", register_name(index).c_str(),
        filled_by_[index]->by->text.c_str());
}

}  // namespace ckb::emulator
