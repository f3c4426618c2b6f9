// For generated shards.
#pragma once

#include <type_traits>

#include "ckb/operation.hpp"

namespace ck::tensor_operation::device {
struct BaseOperator;
}

namespace ckb {

/// The body of index::Record::create.
template <typename Op>
void* create() {
  using Base = std::conditional_t<std::is_base_of_v<Operation, Op>, Operation,
                                  ck::tensor_operation::device::BaseOperator>;
  return static_cast<Base*>(new Op{});
}

}  // namespace ckb
