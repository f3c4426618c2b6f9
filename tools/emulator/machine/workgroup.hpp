// Runs workgroups, one after another. Each wave runs in turn to its next barrier.
#pragma once

#include <memory>
#include <vector>

#include "machine/launch.hpp"
#include "machine/wave.hpp"

namespace ckb::emulator {

class Workgroup {
 public:
  struct Pointers {
    u64 kernarg;
    u64 dispatch_packet;
  };

  Workgroup(const Launch& launch, Allocations& memory, Pointers pointers);

  /// Runs the workgroup of this number, and returns how many wave instructions that took.
  u64 run(u64 number);

 private:
  void start(Wave& wave);
  void set_sgprs(Wave& wave);
  void set_work_item_ids(Wave& wave);
  u64 resume(Wave& wave);

  const Launch& launch_;
  const Pointers pointers_;
  Sizes id_;
  Lds lds_;
  std::vector<std::unique_ptr<Wave>> waves_;
};

}  // namespace ckb::emulator
