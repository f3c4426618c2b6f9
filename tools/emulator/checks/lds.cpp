#include "checks/lds.hpp"

#include <algorithm>
#include <span>

#include "checks/fault.hpp"
#include "machine/lane_data.hpp"

namespace ckb::emulator {
namespace {

/// In the place of a wave's number. No workgroup has more waves.
constexpr u8 kSeveral = 32;

/// How a byte has been used since the last barrier. A wave's number is added to the middle three.
enum Use : u8 {
  kNeverWritten = 0,
  kUnused = 63,
  kReadBy = 64,
  kWrittenBy = 128,
  kChangedAtomicallyBy = 192,
  kInFlight = 255,
};

bool is_only_read(u8 use) { return kUnused <= use && use <= kReadBy + kSeveral; }

u8 after_read(u8 use, u8 wave) {
  const u8 alone = kReadBy + wave;
  return !is_only_read(use) ? use : use == kUnused || use == alone ? alone : kReadBy + kSeveral;
}

bool is_own(u8 use, u8 wave) { return use >= kReadBy && use % 64 == wave; }

int lane_count(const LdsAccess& access) { return access.lanes >> 32 != 0 ? 64 : 32; }

/// Each lane's bytes side by side, where all lanes can be handled at once.
template <int kBytes>
struct Gathered {
  Gathered(const u8* from, const Row& addresses, int lanes) : lanes(lanes) {
#pragma clang loop unroll_count(8)
    for (int lane = 0; lane < lanes; ++lane) {
      std::memcpy(&bytes[lane * kBytes], from + addresses[lane], kBytes);
    }
  }

  void scatter(u8* to, const Row& addresses) const {
#pragma clang loop unroll_count(8)
    for (int lane = 0; lane < lanes; ++lane) {
      std::memcpy(to + addresses[lane], &bytes[lane * kBytes], kBytes);
    }
  }

  u8* begin() { return bytes; }
  u8* end() { return bytes + lanes / 32 * 32 * kBytes; }

  alignas(64) u8 bytes[kMaxLanes * kBytes];
  const int lanes;
};

}  // namespace

void Lds::reset(u32 size) {
  data_.assign(size, kPoison);
  uses_.assign(size, kNeverWritten);
}

template <int kBytes>
[[gnu::flatten]] void Lds::read_as(int wave, const LdsAccess& access, Row* rows) {
  const Row addresses = checked_addresses(access);
  const int lanes = lane_count(access);
  Gathered<kBytes> uses(uses_.data(), addresses, lanes);
  u8 refused = false, changes = 0;
  for (u8& use : uses) {
    refused |= !is_only_read(use) && !is_own(use, wave);
    changes |= use ^ after_read(use, wave);
    use = after_read(use, wave);
  }
  if (refused) {
    for_each_lane(access.lanes, [&](int lane) { require_readable(wave, addresses[lane], kBytes); });
  }
  if (changes != 0) uses.scatter(uses_.data(), addresses);

  const Gathered<kBytes> data(data_.data(), addresses, lanes);
#pragma clang loop vectorize(assume_safety)
  for (int lane = 0; lane < lanes; ++lane)
    load_lane<kBytes>(rows, lane, &data.bytes[lane * kBytes]);
}

template <int kBytes>
[[gnu::flatten]] void Lds::write_as(int wave, const LdsAccess& access, const Row* rows) {
  const Row addresses = checked_addresses(access);
  u8 shared = false;
  for (const u8 use : Gathered<kBytes>(uses_.data(), addresses, lane_count(access))) {
    shared |= use > kUnused && !is_own(use, wave);
  }
  if (shared) {
    for_each_lane(access.lanes, [&](int lane) {
      u8 values[kBytes];
      store_lane<kBytes>(rows, lane, values);
      require_writable(wave, addresses[lane], kBytes, values);
    });
  }
  for_each_lane(access.lanes, [&, data = data_.data(), uses = uses_.data()](int lane) {
    std::memset(uses + addresses[lane], kWrittenBy + wave, kBytes);
    store_lane<kBytes>(rows, lane, data + addresses[lane]);
  });
}

void Lds::read(int wave, const LdsAccess& access, Row* rows) {
  if (access.lanes == 0) return;
  with_size(access.bytes, [&]<int kBytes> { read_as<kBytes>(wave, access, rows); });
}

void Lds::write(int wave, const LdsAccess& access, const Row* rows) {
  if (access.lanes == 0) return;
  with_size(access.bytes, [&]<int kBytes> { write_as<kBytes>(wave, access, rows); });
}

void Lds::claim_for_atomic(int wave, u32 address, int bytes) {
  require_inside(address, bytes);
  for (u32 byte = address; byte < address + bytes; ++byte) {
    u8& use = uses_[byte];
    // Atomics don't race with each other.
    if (use >= kChangedAtomicallyBy && use != kInFlight) {
      if (!is_own(use, wave)) use = kChangedAtomicallyBy + kSeveral;
    } else if (use == kUnused) {
      use = kChangedAtomicallyBy + wave;
    } else if (is_own(use, wave)) {
      use = kWrittenBy + wave;
    } else {
      refuse(byte, "changes");
    }
  }
}

void Lds::pass_barrier() {
  // With no branch, so that it is vectorized.
  for (u8& use : uses_) use = std::min<u8>(use, kUnused) | (use == kInFlight) * kInFlight;
}

void Lds::prolong(int wave, const LdsAccess& access) {
  for_each_lane(access.lanes, [&](int lane) {
    for (u8& use : std::span(&uses_[access.addresses[lane]], access.bytes)) {
      use = access.writes ? kWrittenBy + wave : after_read(use, wave);
    }
  });
}

void Lds::mark_in_flight(const LdsAccess& access) {
  for_each_lane(access.lanes, [&](int lane) {
    std::memset(&uses_[access.addresses[lane]], kInFlight, access.bytes);
  });
}

Row Lds::checked_addresses(const LdsAccess& access) const {
  Row addresses = access.addresses;
  const int lanes = lane_count(access);
  const u32 active = addresses[std::countr_zero(access.lanes)];
  for_each_lane(~access.lanes & ~u64{0} >> (kMaxLanes - lanes),
                [&](int lane) { addresses[lane] = active; });
  u32 highest = 0;
  for (int lane = 0; lane < lanes; ++lane) highest = std::max(highest, addresses[lane]);
  require_inside(highest, access.bytes);
  return addresses;
}

void Lds::require_inside(u32 address, int bytes) const {
  if (u64{address} + bytes <= data_.size()) return;
  fault("%d bytes at LDS address %u are outside the workgroup's %zu bytes.", bytes, address,
        data_.size());
}

void Lds::require_readable(int wave, u32 address, int bytes) const {
  for (u32 byte = address; byte < address + bytes; ++byte) {
    if (!is_only_read(uses_[byte]) && !is_own(uses_[byte], wave)) refuse(byte, "reads");
  }
}

void Lds::require_writable(int wave, u32 address, int bytes, const u8* values) const {
  for (u32 byte = address; byte < address + bytes; ++byte) {
    const u8 use = uses_[byte];
    // Waves that hold copies of a tile all write it, and their order doesn't matter.
    const bool repeats =
        kWrittenBy <= use && use < kChangedAtomicallyBy && data_[byte] == values[byte - address];
    if (use > kUnused && !is_own(use, wave) && !repeats) refuse(byte, "writes");
  }
}

void Lds::refuse(u32 address, const char* does) const {
  const u8 use = uses_[address];
  if (use == kNeverWritten) fault("it %s LDS address %u, which was never written.", does, address);
  if (use == kInFlight) {
    fault("it %s LDS address %u before the wait for the load that fills it.", does, address);
  }
  const std::string other = use % 64 == kSeveral ? "another wave" : text("wave %d", use % 64);
  fault("a race in LDS: it %s address %u, and %s %s it with no wait and barrier between them.",
        does, address, other.c_str(), use < kWrittenBy ? "reads" : "writes");
}

}  // namespace ckb::emulator
