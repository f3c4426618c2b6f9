#include "ck_limits.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string_view>

#include "ck_reach.hpp"
#include "ckb/detail/elements.hpp"

namespace ckb {
namespace {

bool fits_32_bits(const OperandView& view) {
  constexpr std::int64_t kLimit = std::numeric_limits<std::int32_t>::max();
  const auto fits = [&](const TensorView& tensor) { return view.extent(tensor) <= kLimit; };
  return view.element_count() <= kLimit && fits(view.tensor) &&
         std::ranges::all_of(view.auxiliaries, fits);
}

/// CK reads only some of the strides, unless the layout is one of its strided ones (G_NHW_C).
bool has_strides_that_ck_reads(const Operand& operand, const OperandView& view) {
  return view.packed || operand.layout.name().find('_') != std::string_view::npos;
}

/// Whether the filter meets every phase of the strides. Backward data only clears the others.
bool reaches_every_phase(const Convolution& conv) {
  for (int i = 0; i < kMaxSpatialDim; ++i) {
    const bool too_short = conv.weight.lengths[kLeadingAxes + i] < conv.strides[i];
    if (too_short || std::gcd(conv.strides[i], conv.dilations[i]) > 1) return false;
  }
  return true;
}

/// CK takes one set of strides for all the A tensors, and one for all the B tensors.
bool shares_strides(const Operand& operand, const OperandView& view) {
  return std::all_of(view.auxiliaries, view.auxiliaries + operand.auxiliary_count(),
                     [&](const TensorView& other) {
                       return std::ranges::equal(other.strides, view.tensor.strides);
                     });
}

/// Backward-weight WMMA decides by the GEMM's M, and not by its K, whether it needs its main loop.
bool skips_main_loop(const Tiling& tiling, const Convolution& conv) {
  const std::int64_t channels = conv.output.lengths[2];
  const std::int64_t pixels = conv.output.element_count() / conv.output.lengths[0] / channels;
  return pixels > tiling.k && (channels + tiling.m - 1) / tiling.m * tiling.m < 2 * tiling.k;
}

std::string exceeded_device_op_limit(const index::Record& record, const Convolution& conv) {
  const Signature& signature = *record.signature;
  const std::string_view kind = record.kind;
  if (signature.direction == Direction::forward) {
    if (conv.split_k != 1) return "CK's forward ops have no split-K";
    if (!shares_strides(signature.input, conv.input) ||
        !shares_strides(signature.weight, conv.weight)) {
      return "the auxiliaries of the input and the weight must have their operand's strides";
    }
  }
  if (signature.direction == Direction::backward_data && signature.input.auxiliary_count() > 0 &&
      !reaches_every_phase(conv)) {
    return "CK would leave the fused operation out where the strides skip pixels";
  }
  if (!has_strides_that_ck_reads(signature.input, conv.input) ||
      !has_strides_that_ck_reads(signature.weight, conv.weight) ||
      !has_strides_that_ck_reads(signature.output, conv.output)) {
    return "the input, the weight and the output must be packed as their layouts say";
  }
  if (!fits_32_bits(conv.weight) ||
      !(kind == "large_tensor" || (fits_32_bits(conv.input) && fits_32_bits(conv.output)))) {
    return "a tensor has 2^31 elements or more";
  }
  if (signature.direction == Direction::backward_weight && kind == "dl" &&
      conv.input.lengths[2] % record.tiling.b_vector != 0) {
    return "C is no multiple of the width of the input's loads, against which CK tests K";
  }
  if (signature.direction == Direction::backward_weight && kind == "wmma" &&
      skips_main_loop(record.tiling, conv)) {
    return "K fills less than two steps of the main loop, so CK would take only one";
  }
  return "";
}

/// CK reaches a matrix through a buffer of 32-bit offsets, and a tile may overhang it.
std::string exceeded_gemm_limit(const index::Record& record, const Convolution& conv) {
  constexpr int kMostBatches = 65535, kMostPrefetchedTiles = 8;
  const Signature& signature = *record.signature;
  const Tiling& tile = record.tiling;
  const double overhang = std::max({tile.m, tile.n, (1 + kMostPrefetchedTiles) * tile.k});
  for (const auto& [view, type] : {std::pair(&conv.input, signature.input.type),
                                   std::pair(&conv.weight, signature.weight.type),
                                   std::pair(&conv.output, signature.output.type)}) {
    if (!view->packed) return "A, B and C must be packed as their layouts say";
    const double elements = (view->lengths[1] + overhang) * (view->lengths[2] + overhang);
    if (elements * detail::size_of(type) > 0x1p31 || !fits_32_bits(*view)) {
      return "a batch has 2^31 elements, or with its tiles' overhang a matrix spans 2^31 bytes";
    }
  }
  return conv.input.lengths[0] > kMostBatches ? "a batch has more than 65,535 matrices" : "";
}

}  // namespace

std::string exceeded_ck_limit(const index::Record& record, const Convolution& conv) {
  if (std::string_view(record.kind) == "reference") return "";
  if (is_gemm(*record.signature)) return exceeded_gemm_limit(record, conv);
  // CK Tile has no `bind`, and checks the rest itself.
  const std::string limit = record.bind != nullptr ? exceeded_device_op_limit(record, conv) : "";
  return limit.empty() ? exceeded_reach(record, conv) : limit;
}

}  // namespace ckb
