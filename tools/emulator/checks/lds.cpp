#include "checks/lds.hpp"

#include <algorithm>

#include "checks/fault.hpp"
#include "machine/lane_data.hpp"

namespace ckb::emulator {
namespace {

/// The users of one lane's bytes, all compared at once.
template <int kBytes>
using Users = u8 __attribute__((ext_vector_type(kBytes)));

template <int kBytes>
Users<kBytes> users_at(const u8* first) {
  Users<kBytes> users = {};
  std::memcpy(&users, first, kBytes);
  return users;
}

bool any(auto conditions) { return __builtin_reduce_or(conditions) != 0; }

}  // namespace

void Lds::reset(u32 size) {
  size_ = size;
  data_.assign(size, kPoison);
  writers_.assign(size, kNobody);
  readers_.assign(size, kNobody);
}

template <int kBytes>
void Lds::read_as(u8 user, const LdsAccess& access, Row* rows) {
  const Users<kBytes> self = user, nobody = kNobody, settled = kBeforeBarrier, several = kSeveral;
  u8 *data = data_.data(), *all_writers = writers_.data(), *all_readers = readers_.data();
  for_each_lane(access.lanes, [&](int lane) {
    const u32 address = access.addresses[lane];
    require_inside(address, kBytes);
    const auto writers = users_at<kBytes>(all_writers + address);
    if (any(writers != settled && writers != self)) require_readable(user, address, kBytes);
    auto readers = users_at<kBytes>(all_readers + address);
    readers = readers == nobody || readers == self ? self : several;
    std::memcpy(all_readers + address, &readers, kBytes);
    load_lane<kBytes>(rows, lane, data + address);
  });
}

template <int kBytes>
void Lds::write_as(u8 user, const LdsAccess& access, const Row* rows) {
  const Users<kBytes> self = user, nobody = kNobody, settled = kBeforeBarrier;
  u8 *data = data_.data(), *all_writers = writers_.data(), *all_readers = readers_.data();
  for_each_lane(access.lanes, [&](int lane) {
    const u32 address = access.addresses[lane];
    require_inside(address, kBytes);
    const auto writers = users_at<kBytes>(all_writers + address);
    const auto readers = users_at<kBytes>(all_readers + address);
    if (any((writers > settled && writers != self) || (readers != nobody && readers != self))) {
      u8 values[kBytes];
      store_lane<kBytes>(rows, lane, values);
      require_writable(user, address, kBytes, values);
    }
    std::memset(all_writers + address, user, kBytes);
    store_lane<kBytes>(rows, lane, data + address);
  });
}

void Lds::read(int wave, const LdsAccess& access, Row* rows) {
  with_size(access.bytes, [&]<int kBytes> { read_as<kBytes>(kFirstWave + wave, access, rows); });
}

void Lds::write(int wave, const LdsAccess& access, const Row* rows) {
  with_size(access.bytes, [&]<int kBytes> { write_as<kBytes>(kFirstWave + wave, access, rows); });
}

void Lds::claim_for_atomic(int wave, u32 address, int bytes) {
  require_inside(address, bytes);
  const u8 user = kFirstWave + wave;
  for (u32 byte = address; byte < address + bytes; ++byte) {
    u8& writer = writers_[byte];
    // A lone wave may read its own atomics back. Among several, only other atomics are safe.
    const bool earlier_atomics = writer == kAtomics;
    if (!earlier_atomics) require_readable(user, byte, 1);
    if (!earlier_atomics && readers_[byte] != kNobody && readers_[byte] != user) {
      refuse(byte, "changes", readers_[byte], "reads");
    }
    readers_[byte] = !earlier_atomics || readers_[byte] == user ? user : u8{kSeveral};
    writer = kAtomics;
  }
}

void Lds::pass_barrier() {
  for (u8& writer : writers_)
    writer = writer == kInFlight ? writer : std::min<u8>(writer, kBeforeBarrier);
  std::ranges::fill(readers_, kNobody);
}

void Lds::prolong(int wave, const LdsAccess& access) {
  const u8 user = kFirstWave + wave;
  for_each_lane(access.lanes, [&](int lane) {
    for (u32 byte = access.addresses[lane]; byte < access.addresses[lane] + access.bytes; ++byte) {
      if (access.writes) {
        writers_[byte] = user;
      } else {
        readers_[byte] = readers_[byte] == kNobody || readers_[byte] == user ? user : u8{kSeveral};
      }
    }
  });
}

void Lds::mark_in_flight(const LdsAccess& access) {
  for_each_lane(access.lanes, [&](int lane) {
    std::memset(&writers_[access.addresses[lane]], kInFlight, access.bytes);
  });
}

void Lds::require_inside(u32 address, int bytes) const {
  if (u64{address} + bytes > size_) [[unlikely]] {
    fault("%d bytes at LDS address %u are outside the workgroup's %u bytes.", bytes, address,
          size_);
  }
}

void Lds::require_readable(u8 user, u32 address, int bytes) const {
  for (u32 byte = address; byte < address + bytes; ++byte) {
    const u8 writer = writers_[byte];
    if (writer == kNobody) fault("it reads LDS address %u, which was never written.", byte);
    if (writer == kBeforeBarrier || writer == user) continue;
    if (writer == kAtomics && readers_[byte] == user) continue;
    refuse(byte, "reads", writer, "writes");
  }
}

void Lds::require_writable(u8 user, u32 address, int bytes, const u8* values) const {
  for (u32 byte = address; byte < address + bytes; ++byte) {
    const u8 writer = writers_[byte], reader = readers_[byte];
    if (writer == kAtomics && reader == user) continue;
    // Waves that hold copies of a tile all write it, and their order doesn't matter.
    const bool repeats =
        writer >= kFirstWave && writer != kAtomics && data_[byte] == values[byte - address];
    if (repeats) continue;
    if (writer > kBeforeBarrier && writer != user) refuse(byte, "writes", writer, "writes");
    if (reader != kNobody && reader != user) refuse(byte, "writes", reader, "reads");
  }
}

void Lds::refuse(u32 address, const char* does, u8 other, const char* other_does) const {
  if (other == kInFlight) {
    fault("it %s LDS address %u before the wait for the load that fills it.", does, address);
  }
  const std::string who = other >= kAtomics ? "another wave" : text("wave %d", other - kFirstWave);
  fault("a race in LDS: it %s address %u, and %s %s it with no wait and barrier between them.",
        does, address, who.c_str(), other_does);
}

}  // namespace ckb::emulator
