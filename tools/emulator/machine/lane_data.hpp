// Moves one lane's bytes between memory and consecutive registers.
#pragma once

#include <algorithm>
#include <cstring>

#include "checks/fault.hpp"
#include "machine/registers.hpp"

namespace ckb::emulator {

/// Less than a dword is extended with zeros.
template <int kBytes>
[[gnu::always_inline]] inline void load_lane(Row* rows, int lane, const u8* from) {
  for (int done = 0; done < kBytes; done += 4) {
    u32 dword = 0;
    std::memcpy(&dword, from + done, std::min(kBytes, 4));
    rows[done / 4][lane] = dword;
  }
}

template <int kBytes>
[[gnu::always_inline]] inline void store_lane(const Row* rows, int lane, u8* to) {
  for (int done = 0; done < kBytes; done += 4) {
    const u32 dword = rows[done / 4][lane];
    std::memcpy(to + done, &dword, std::min(kBytes, 4));
  }
}

/// Calls `run<bytes>()`, so that the loop over lanes is compiled for that size.
template <typename Run>
[[gnu::always_inline]] inline void with_size(int bytes, Run run) {
  switch (bytes) {
    case 1:
      return run.template operator()<1>();
    case 2:
      return run.template operator()<2>();
    case 4:
      return run.template operator()<4>();
    case 8:
      return run.template operator()<8>();
    case 12:
      return run.template operator()<12>();
    case 16:
      return run.template operator()<16>();
  }
  fault("an access of %d bytes is not modelled.", bytes);
}

}  // namespace ckb::emulator
