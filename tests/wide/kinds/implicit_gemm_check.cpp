// Walks CK Tile's own tensor descriptors on the CPU, block by block as a launch would, and compares
// the result with the reference. It checks what the host decides: which problems to take, the grid,
// the split of K and when to clear the result. It runs no kernel.
//
// Prints one line for each configuration: its name, then the problems taken, split and wrong.
#include <cstdio>
#include <random>
#include <vector>

#include "ckb/detail/arithmetic.hpp"
#include "ckb/tile/implicit_gemm.hpp"

namespace {

using namespace ckb;
using tile::Config;
using tile::Specialization;

constexpr int kProblems = 300;
constexpr tile::Shape kTile = {16, 16, 4};
constexpr float kStale = 1000;

/// A matrix that lies in a tensor. Its padding reads as zero and swallows writes.
template <typename Descriptor>
struct Matrix {
  const Descriptor& descriptor;
  std::vector<float>& tensor;
  std::int64_t start;

  int rows() const { return descriptor.get_length(ck_tile::number<0>{}); }
  int columns() const { return descriptor.get_length(ck_tile::number<1>{}); }

  float& operator()(int row, int column) const {
    static float padding;
    const auto at =
        ck_tile::make_tensor_coordinate(descriptor, ck_tile::make_multi_index(row, column));
    return ck_tile::coordinate_has_valid_offset(descriptor, at) ? tensor.at(start + at.get_offset())
                                                                : (padding = 0);
  }
};

struct Tensors {
  std::vector<float> input, weight, output;
};

/// The compute_v3 pipeline takes at least two steps, however few it is asked for.
void multiply(auto a, auto b, auto c, int blocks, int first_step, int steps, bool add) {
  const int tiles_across = ck_tile::integer_divide_ceil(c.columns(), kTile.n);
  for (int m = 0; m < c.rows(); ++m) {
    for (int n = 0; n < c.columns(); ++n) {
      if (m / kTile.m * tiles_across + n / kTile.n >= blocks) continue;
      float sum = 0;
      for (int k = first_step * kTile.k; k < (first_step + std::max(steps, 2)) * kTile.k; ++k) {
        sum += a(m, k) * b(k, n);
      }
      c(m, n) = add ? c(m, n) + sum : sum;
    }
  }
}

auto transposed(auto matrix) {
  return [=](int row, int column) { return matrix(column, row); };
}

template <Config C>
void run_group(const auto& gemm, dim3 grid, int group, Tensors& tensors) {
  const auto steps = [](int length) { return ck_tile::integer_divide_ceil(length, kTile.k); };
  const std::int64_t a = group * gemm.group_stride_a, b = group * gemm.group_stride_b,
                     c = group * gemm.group_stride_c;
  auto& [input, weight, output] = tensors;
  if constexpr (C.direction == Direction::forward) {
    multiply(Matrix{gemm.a_grid_desc_m_k, input, a},
             transposed(Matrix{gemm.b_grid_desc_n_k, weight, b}),
             Matrix{gemm.c_grid_desc_m_n, output, c}, grid.x, 0, steps(gemm.GemmK), false);
  } else if constexpr (C.direction == Direction::backward_data) {
    for (int i = 0; i < gemm.gemm_count; ++i) {
      const Matrix gradient{gemm.a_grid_descs_m_k[i], output, a};
      multiply(gradient, Matrix{gemm.b_grid_descs_n_k[i], weight, b},
               Matrix{gemm.c_grid_descs_m_n[i], input, c},
               std::min<int>(gemm.block_ends[i], grid.x) - gemm.block_starts[i], 0,
               steps(gradient.columns()), false);
    }
  } else {
    const int share = ck_tile::integer_divide_ceil(steps(gemm.GemmK), gemm.k_batch);
    for (int part = 0; part < static_cast<int>(grid.z); ++part) {
      multiply(transposed(Matrix{gemm.a_grid_desc_k_m, output, a}),
               Matrix{gemm.b_grid_desc_k_n, input, b}, Matrix{gemm.c_grid_desc_m_n, weight, c},
               grid.x, part * share, share, gemm.k_batch > 1);
    }
  }
}

Arguments random_arguments(const Config& config, std::mt19937& random) {
  const auto from = [&](int low, int high) -> std::int64_t {
    return low + random() % (high - low + 1);
  };
  Problem problem = {from(1, 2), from(1, 2), from(1, 3), from(1, 3)};
  // Half are 1x1 with no padding, so that the specializations take some.
  const bool pointwise = from(0, 1), unit_strides = from(0, 1);
  for (int axis = 0; axis < config.spatial_dim; ++axis) {
    problem.filter.push_back(pointwise ? 1 : from(1, 3));
    problem.strides.push_back(unit_strides ? 1 : from(1, 4));
    problem.dilations.push_back(from(1, 2));
    problem.left_pads.push_back(pointwise ? 0 : from(0, 2));
    problem.right_pads.push_back(pointwise ? 0 : from(0, 2));
    const std::int64_t reach = (problem.filter.back() - 1) * problem.dilations.back();
    problem.image.push_back(reach + from(1, config.spatial_dim == 1 ? 24 : 6 - config.spatial_dim));
  }
  return {.problem = problem, .split_k = config.split_k ? static_cast<int>(from(1, 3)) : 1};
}

/// Small whole numbers, so that every order of summation gives the same result.
void fill(std::vector<float>& tensor, OperandView& view, std::mt19937& random) {
  tensor.resize(view.element_count());
  for (float& value : tensor) value = static_cast<int>(random() % 7) - 3;
  view.tensor.data = tensor.data();
}

Signature signature_of(const Config& config) {
  const Layout layouts[][3] = {
      {"NWGC", "GKXC", "NWGK"}, {"NHWGC", "GKYXC", "NHWGK"}, {"NDHWGC", "GKZYXC", "NDHWGK"}};
  const auto [input, weight, output] = layouts[config.spatial_dim - 1];
  return {config.direction,
          config.spatial_dim,
          {input, config.type},
          {weight, config.type},
          {output, config.type}};
}

template <Direction D, int Dim, Specialization S = Specialization::Default>
void check() {
  static constexpr Config kConfig = {.direction = D,
                                     .spatial_dim = Dim,
                                     .type = DataType::fp32,
                                     .specialization = S,
                                     .tile = kTile,
                                     .warps = {1, 1, 1},
                                     .warp_tile = kTile,
                                     .a_vector = 1,
                                     .b_vector = 1,
                                     .c_vector = 1,
                                     .split_k = D == Direction::backward_weight};
  using Gemm = tile::ImplicitGemm<kConfig>;
  const Signature signature = signature_of(kConfig);
  std::mt19937 random(Dim);
  int taken = 0, split = 0, wrong = 0;
  for (int i = 0; i < kProblems; ++i) {
    const Arguments arguments = random_arguments(kConfig, random);
    Convolution conv = resolve(signature, arguments);
    if (!Gemm::supports(conv)) continue;
    Tensors tensors;
    fill(tensors.input, conv.input, random);
    fill(tensors.weight, conv.weight, random);
    fill(tensors.output, conv.output, random);
    std::vector<float>& result = result_of(D, tensors);
    for (std::size_t index = 0; index < result.size(); ++index) {
      detail::compute_element(signature, Fp8Format::none, conv, index);
    }
    const std::vector<float> expected = result;

    std::ranges::fill(result, Gemm::needs_cleared_result(conv) ? 0 : kStale);
    const auto gemm = Gemm::kernel_arguments(conv);
    const dim3 grid = Gemm::grid(gemm);
    for (unsigned group = 0; group < grid.y; ++group)
      run_group<kConfig>(gemm, grid, group, tensors);

    ++taken;
    split += conv.split_k > 1;
    if (result != expected) {
      ++wrong;
      std::fprintf(stderr, "wrong: %s\n", to_string(arguments.problem).c_str());
    }
  }
  std::printf("%s_%dd_%s %d %d %d\n", to_string(D).c_str(), Dim,
              ck_tile::getConvSpecializationString(to_ck(S)).c_str(), taken, split, wrong);
}

template <int Dim>
void check_dimension() {
  check<Direction::forward, Dim>();
  check<Direction::forward, Dim, Specialization::Filter1x1Pad0>();
  check<Direction::forward, Dim, Specialization::Filter1x1Stride1Pad0>();
  check<Direction::backward_data, Dim>();
  check<Direction::backward_weight, Dim>();
}

}  // namespace

int main() {
  check_dimension<1>();
  check_dimension<2>();
  check_dimension<3>();
}
