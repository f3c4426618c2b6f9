// Turns a GEMM into the argument of each of CK's two abstract interfaces.
#pragma once

#include <stdexcept>

#include "ckb/detail/ck_arguments.hpp"
// CK's headers rely on those that the convolutions' include.
#include "ck/tensor_operation/gpu/device/device_batched_gemm_multi_d.hpp"
#include "ck/tensor_operation/gpu/device/device_gemm_v2.hpp"
#include "ck/tensor_operation/gpu/device/tensor_layout.hpp"
#include "ckb/detail/matrices.hpp"

namespace ckb::detail {

// Here L* are layouts.

template <class La, class Lb>
Matrices matrices(const Convolution& conv) {
  using Row = ck::tensor_layout::gemm::RowMajor;
  return {conv, std::is_same_v<La, Row>, std::is_same_v<Lb, Row>};
}

template <class La, class Lb, class... Rest>
CkArgument make_argument(device::DeviceGemmV2<La, Lb, Rest...>& op, const Convolution& conv) {
  const auto [m, n, k, batches, split_k, a, b, c] = matrices<La, Lb>(conv);
  if (batches != 1) throw std::runtime_error("it multiplies one pair of matrices");
  return {op.MakeArgumentPointer(a.data, b.data, c.data, m, n, k, a.stride, b.stride, c.stride,
                                 split_k, {}, {}, {})};
}

template <class La, class Lb, class... Rest>
CkArgument make_argument(device::DeviceBatchedGemmV2MultiD<La, Lb, Rest...>& op,
                         const Convolution& conv) {
  const auto [m, n, k, batches, split_k, a, b, c] = matrices<La, Lb>(conv);
  return {op.MakeArgumentPointer(a.data, b.data, {}, c.data, m, n, k, batches, a.stride, b.stride,
                                 {}, c.stride, a.batch_stride, b.batch_stride, {}, c.batch_stride,
                                 {}, {}, {}, split_k)};
}

}  // namespace ckb::detail
