// What the host needs to know of a fused operation.
#pragma once

#include "ckb/signature.hpp"

namespace ckb::detail {

/// The fields are those of ckb/elementwise.hpp.
struct Fusion {
  const char* name = "unknown";
  int auxiliaries = -1;
  int positive = -1;
  bool rounds = false;
};

constexpr Fusion fusion_of(Elementwise op) {
  switch (op) {
#define CKB_ROW(name, number, auxiliaries, positive, rounds, ...)                   \
  case Elementwise::name:                                                           \
    static_assert(auxiliaries <= kMaxAuxiliaries, #name " reads too many tensors"); \
    return {#name, auxiliaries, positive, rounds};
    CKB_FUSED_OPERATIONS(CKB_ROW)
#undef CKB_ROW
  }
  return {};
}

}  // namespace ckb::detail
