// Each call of `fact` puts its template arguments into a symbol, so two builds can be compared.
#pragma once

#include "ck/utility/common_header.hpp"
//
#include "ck/tensor_description/tensor_space_filling_curve.hpp"

using namespace ck;

template <int Case, typename Type, auto... Values>
void fact();

template <typename Index>
constexpr long digest(const Index& index, long so_far = 0) {
  static_for<0, Index::Size(), 1>{}([&](auto i) { so_far = (so_far * 131 + index[i]) % 1000003; });
  return so_far;
}

template <int Case, typename Lengths, typename Order, typename Widths, bool Snakes>
void walk() {
  using Curve = SpaceFillingCurve<Lengths, Order, Widths, Snakes>;
  static_for<1, Curve::GetNumOfAccess(), 1>{}([](auto i) {
    fact<Case, decltype(Curve::GetIndexTupleOfNumber(i)), i.value, digest(Curve::GetIndex(i)),
         digest(Curve::GetBackwardStep(i)), digest(Curve::GetForwardStep(i - Number<1>{}))>();
  });
  constexpr long visits = [] {
    long so_far = 0;
    static_ford<Lengths, Order>{}([&](auto point) { so_far = digest(point, so_far); });
    return so_far;
  }();
  fact<Case, typename sequence_map_inverse<Order>::type, visits, Curve::ScalarPerVector>();
  fact<Case, decltype(Lengths::Reverse()), is_valid_sequence_map<Lengths>::value>();
}

// Pads one dimension, splits it, and merges the others. `Order` says where each result goes.
template <typename Order, typename A, typename B, typename C>
constexpr auto reshaped(A a, B b, C c) {
  const auto padded = transform_tensor_descriptor(
      make_naive_tensor_descriptor_packed(make_tuple(a, b, c)),
      make_tuple(make_pass_through_transform(c), make_right_pad_transform(a, a),
                 make_pass_through_transform(b)),
      make_tuple(Sequence<2>{}, Sequence<0>{}, Sequence<1>{}),
      make_tuple(Sequence<0>{}, Sequence<2>{}, Sequence<1>{}));
  return transform_tensor_descriptor(
      padded,
      make_tuple(make_unmerge_transform(make_tuple(Number<2>{}, a)),
                 make_merge_transform(make_tuple(b, c))),
      make_tuple(Sequence<2>{}, Sequence<1, 0>{}),
      make_tuple(Sequence<Order::At(0), Order::At(1)>{}, Sequence<Order::At(2)>{}));
}

template <int Case, typename Order, auto A, auto B, auto C>
void describe() {
  constexpr auto descriptor = reshaped<Order>(A, B, C);
  using Descriptor = decltype(descriptor);
  constexpr auto moved = [&] {
    auto place = make_tensor_coordinate(descriptor, make_multi_index(0, 1, 0));
    const auto step = make_tensor_coordinate_step(descriptor, make_multi_index(1, 0, 1));
    return digest(step.do_transforms_, digest(place.idx_hidden_));
  }();
  fact<Case, Descriptor, sizeof(Descriptor), moved, Descriptor::GetNumOfHiddenDimension(),
       index_t{descriptor.GetLength(Number<1>{})}, index_t{descriptor.GetElementSize()},
       descriptor.CalculateOffset(make_tuple(Number<1>{}, 0, Number<1>{}))>();
  fact<Case, decltype(descriptor.GetElementSize()), Descriptor::IsKnownAtCompileTime()>();
}
