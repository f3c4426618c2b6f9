#include "instructions/transfers.hpp"

#include "instructions/arithmetic.hpp"
#include "machine/lane_vectors.hpp"

namespace ckb::emulator {
namespace {

using enum Transfer::Half;

constexpr Transfer kLoads[] = {
    {"ubyte u8", 1},
    {"sbyte i8", 1, true},
    {"ushort u16", 2},
    {"sshort i16", 2, true},
    {"dword b32", 4},
    {"dwordx2 b64", 8},
    {"dwordx3 b96", 12},
    {"dwordx4 b128", 16},
    {"ubyte_d16 d16_u8 u8_d16", 1, false, lower},
    {"sbyte_d16 d16_i8 i8_d16", 1, true, lower},
    {"short_d16 d16_b16 u16_d16", 2, false, lower},
    {"ubyte_d16_hi d16_hi_u8 u8_d16_hi", 1, false, upper},
    {"sbyte_d16_hi d16_hi_i8 i8_d16_hi", 1, true, upper},
    {"short_d16_hi d16_hi_b16 u16_d16_hi", 2, false, upper},
};

constexpr Transfer kStores[] = {
    {"byte b8", 1},
    {"short b16", 2},
    {"dword b32", 4},
    {"dwordx2 b64", 8},
    {"dwordx3 b96", 12},
    {"dwordx4 b128", 16},
    {"byte_d16_hi d16_hi_b8 b8_d16_hi", 1, false, upper},
    {"short_d16_hi d16_hi_b16 b16_d16_hi", 2, false, upper},
};

template <typename T, auto kChange>
constexpr Atomic atomic(std::string_view endings) {
  return {endings, sizeof(T), [](u64 old, u64 value, u64) -> u64 {
            return to_bits<T>(kChange(from_bits<T>(old), from_bits<T>(value)));
          }};
}

u64 swap_if_expected(u64 old, u64 value, u64 expected) { return old == expected ? value : old; }

Pair<f16> add_halves(Pair<f16> a, Pair<f16> b) { return {a.low + b.low, a.high + b.high}; }

Pair<u16> add_bf16s(Pair<u16> a, Pair<u16> b) {
  return {to_bf16(from_bf16(a.low) + from_bf16(b.low)),
          to_bf16(from_bf16(a.high) + from_bf16(b.high))};
}

constexpr Atomic kAtomics[] = {
    atomic<u32, std::plus{}>("add add_u32"),
    atomic<u64, std::plus{}>("add_x2 add_u64"),
    atomic<u32, std::minus{}>("sub sub_u32"),
    atomic<u64, std::minus{}>("sub_x2 sub_u64"),
    atomic<u32, std::bit_and{}>("and and_b32"),
    atomic<u64, std::bit_and{}>("and_x2 and_b64"),
    atomic<u32, std::bit_or{}>("or or_b32"),
    atomic<u64, std::bit_or{}>("or_x2 or_b64"),
    atomic<u32, std::bit_xor{}>("xor xor_b32"),
    atomic<u64, std::bit_xor{}>("xor_x2 xor_b64"),
    atomic<i32, lesser<i32>>("smin min_i32"),
    atomic<i64, lesser<i64>>("smin_x2 min_i64"),
    atomic<u32, lesser<u32>>("umin min_u32"),
    atomic<u64, lesser<u64>>("umin_x2 min_u64"),
    atomic<i32, greater<i32>>("smax max_i32"),
    atomic<i64, greater<i64>>("smax_x2 max_i64"),
    atomic<u32, greater<u32>>("umax max_u32"),
    atomic<u64, greater<u64>>("umax_x2 max_u64"),
    atomic<u32, [](u32 old, u32 limit) { return old >= limit ? 0 : old + 1; }>("inc inc_u32"),
    atomic<u32, [](u32 old, u32 limit) { return old == 0 || old > limit ? limit : old - 1; }>(
        "dec dec_u32"),
    atomic<u32, [](u32, u32 value) { return value; }>("swap swap_b32 wrxchg_b32 storexchg_b32"),
    atomic<u64, [](u64, u64 value) { return value; }>("swap_x2 swap_b64 wrxchg_b64 storexchg_b64"),
    {"cmpswap cmpswap_b32 cmpst_b32 cmpstore_b32", 4, swap_if_expected, true},
    {"cmpswap_x2 cmpswap_b64 cmpst_b64 cmpstore_b64", 8, swap_if_expected, true},
    atomic<f32, std::plus{}>("add_f32"),
    atomic<f64, std::plus{}>("add_f64"),
    atomic<f32, lesser<f32>>("fmin min_f32 min_num_f32"),
    atomic<f32, greater<f32>>("fmax max_f32 max_num_f32"),
    atomic<f64, lesser<f64>>("fmin_x2 min_f64"),
    atomic<f64, greater<f64>>("fmax_x2 max_f64"),
    atomic<Pair<f16>, add_halves>("pk_add_f16"),
    atomic<Pair<u16>, add_bf16s>("pk_add_bf16"),
};

}  // namespace

void Transfer::deliver(Wave& wave, int first, Row* loaded) const {
  if (fills_whole(wave)) {
    for (int row = 0; row < rows(); ++row) {
      by_32(wave.lanes, [&](int lane) {
        lanes_of(wave.vgprs[first + row], lane) = lanes_of(loaded[row], lane);
      });
    }
    return;
  }
  if (is_signed) {
    for (u32& value : loaded->lane) value = bit_field<i32>(value, 0, 8 * bytes);
  }
  Destination destination = Destination::registers(first, rows());
  if (half != neither) destination.field = Field::half(half == upper);
  destination.write(wave, loaded);
}

const Row* Transfer::collect(Wave& wave, int first, Row& buffer) const {
  if (half != upper) return &wave.vgprs[first];
  for (int lane = 0; lane < kMaxLanes; ++lane) buffer[lane] = wave.vgprs[first][lane] >> 16;
  return &buffer;
}

u64 Atomic::read(Wave& wave, int first, int lane) const {
  return wave.vgprs[first][lane] | (bytes == 8 ? u64{wave.vgprs[first + 1][lane]} << 32 : 0);
}

void Atomic::write(Row* results, int lane, u64 value) const {
  for (int row = 0; row < rows(); ++row) results[row][lane] = value >> 32 * row;
}

std::span<const Transfer> loads() { return kLoads; }
std::span<const Transfer> stores() { return kStores; }
std::span<const Atomic> atomics() { return kAtomics; }

}  // namespace ckb::emulator
