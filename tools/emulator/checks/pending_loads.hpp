// Finds a register that is used before the wait for the load that fills it.
#pragma once

#include <array>

#include "machine/registers.hpp"

namespace ckb::emulator {

struct Instruction;

class RegisterSet {
 public:
  void add(int index) { words_[index / 64] |= u64{1} << index % 64; }
  void remove(int index) { words_[index / 64] &= ~(u64{1} << index % 64); }
  bool has(int index) const { return words_[index / 64] >> index % 64 & 1; }

  bool meets(const RegisterSet& other) const { return __builtin_reduce_or(words_ & other.words_); }

 private:
  using Words = u64 __attribute__((ext_vector_type(16), aligned(32)));
  static_assert(kRegisterCount <= 8 * sizeof(Words));

  Words words_ = {};
};

/// What a wave waits on. Scalar loads finish in any order, and the others in the order of issue.
enum class Counter : u8 { vector, lds, scalar };

class PendingLoads {
 public:
  /// Counts an access, which fills `count` registers from `first` on.
  void issue(Counter counter, const Instruction* by, int first = 0, int count = 0);

  /// Retires all but the newest `allowed` accesses.
  void wait(Counter counter, unsigned allowed);

  [[gnu::always_inline]] void require_arrived(const RegisterSet& used) const {
    if (pending_count_ > 0 && used.meets(pending_)) [[unlikely]] {
      refuse(used);
    }
  }

  /// Accesses are numbered from 0 as they are issued.
  u64 issued(Counter counter) const { return queue(counter).issued; }
  u64 retired(Counter counter) const { return queue(counter).retired; }

 private:
  /// No counter holds more, so the hardware stalls until the oldest retires.
  static constexpr unsigned kDepth = 64;

  struct Access {
    const Instruction* by;
    Counter counter;
    u16 first;
    u16 count;
  };

  struct Queue {
    std::array<Access, kDepth> ring;
    u64 issued = 0;
    u64 retired = 0;
  };

  const Queue& queue(Counter counter) const { return queues_[static_cast<int>(counter)]; }
  Queue& queue(Counter counter) { return queues_[static_cast<int>(counter)]; }
  void retire(Queue& queue, unsigned allowed);
  [[noreturn]] void refuse(const RegisterSet& used) const;
  [[noreturn]] void refuse(int index) const;

  RegisterSet pending_;
  int pending_count_ = 0;
  std::array<Queue, 3> queues_;
  /// For each pending register, the last access that fills it.
  std::array<const Access*, kRegisterCount> filled_by_;
};

}  // namespace ckb::emulator
