// The problems that instances are validated on. They are small, since the CPU computes them too.
#include "ckb/testing.hpp"

namespace ckb::testing {
namespace {

using Sizes = std::vector<std::int64_t>;

/// The fastest `dim` of three values.
Sizes last(int dim, const Sizes& values) { return Sizes(values.end() - dim, values.end()); }

/// 64 pixels, which suits every vector width.
Sizes round_image(int dim) {
  return dim == 1 ? Sizes{64} : dim == 2 ? Sizes{8, 8} : Sizes{4, 4, 4};
}

std::vector<Problem> small_problems(int dim) {
  const Sizes ones(dim, 1), twos(dim, 2), threes(dim, 3);
  const Sizes round = round_image(dim);
  const Sizes odd = last(dim, {5, 7, 13});
  // G, N, C, K, image, filter, strides, dilations, left pads, right pads
  return {
      {2, 2, 32, 48, round, threes, ones, ones, ones},
      // Everything differs by axis, and no tile is full.
      {3, 3, 16, 32, odd, last(dim, {1, 2, 3}), last(dim, {2, 1, 2}), last(dim, {1, 2, 3}),
       last(dim, {0, 1, 2}), last(dim, {1, 0, 1})},
      {2, 2, 64, 32, round, ones},
      {2, 2, 32, 64, round, ones, twos},
      // Odd channels, for instances that load one element at a time.
      {2, 1, 3, 5, odd, threes, ones, ones, ones},
      // Depthwise, for instances that merge groups.
      {64, 2, 1, 1, round, threes, ones, ones, ones},
  };
}

/// For instances that need whole tiles, or enough steps to fill a deep pipeline.
std::vector<Problem> large_problems(int dim) {
  const Sizes ones(dim, 1), threes(dim, 3);
  const Sizes round = round_image(dim);
  return {
      {1, 4, 256, 256, round, ones},
      {1, 8, 512, 512, round, ones},
      {64, 16, 1, 1, round, threes, ones, ones, ones},
      {1, 32, 256, 256, round, ones},
  };
}

}  // namespace

std::vector<Problem> supported_problems(const Instance& instance) {
  const int dim = instance.signature().spatial_dim;
  std::vector<Problem> problems = small_problems(dim);
  std::erase_if(problems, [&](const Problem& problem) { return !instance.supports({problem}); });
  if (!problems.empty()) return problems;
  for (const Problem& problem : large_problems(dim)) {
    if (instance.supports({problem})) return {problem};
  }
  return {};
}

}  // namespace ckb::testing
