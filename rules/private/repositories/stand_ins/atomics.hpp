// clang 21's bytecode interpreter crashes on a lambda that drops the vector which a builtin
// returns. It doesn't look into functions that are not constexpr, so these hide the two in CK.
#pragma once

namespace ck::stand_ins {

template <typename Pair>
__attribute__((device)) void add_halves(Pair* address, Pair value) {
  __builtin_amdgcn_global_atomic_fadd_v2f16(address, value);
}

template <typename Pair>
__attribute__((device)) void add_bfloats(Pair* address, Pair value) {
  __builtin_amdgcn_global_atomic_fadd_v2bf16(address, value);
}

}  // namespace ck::stand_ins

#define __builtin_amdgcn_global_atomic_fadd_v2f16 ::ck::stand_ins::add_halves
#define __builtin_amdgcn_global_atomic_fadd_v2bf16 ::ck::stand_ins::add_bfloats
