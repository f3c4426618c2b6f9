// Makes CK's element-wise functors from Parameters.
#pragma once

#include <type_traits>

#include "ck/tensor_operation/gpu/element/combined_element_wise_operation.hpp"
#include "ck/tensor_operation/gpu/element/element_wise_operation.hpp"
#include "ckb/error.hpp"
#include "ckb/operation.hpp"

namespace ckb::detail {

namespace element_wise = ck::tensor_operation::element_wise;

inline element_wise::DynamicUnaryOp make_activation(const Parameters& p) {
  using namespace element_wise;
  switch (p.activation) {
    case Activation::pass_through:
      return PassThrough{};
    case Activation::relu:
      return Relu{};
    case Activation::abs:
      return UnaryAbs{};
    case Activation::sigmoid:
      return Sigmoid{};
    case Activation::tanh:
      return TanH{};
    case Activation::swish:
      return Swish{p.beta};
    case Activation::logistic:
      return Logistic{p.alpha};
    case Activation::soft_relu:
      return SoftRelu{p.alpha};
    case Activation::leaky_relu:
      return LeakyRelu{p.alpha};
    case Activation::clipped_relu:
      return ClippedRelu{p.alpha, p.beta};
    case Activation::elu:
      return Elu{p.alpha};
    case Activation::power:
      return Power{p.alpha, p.beta, p.gamma};
  }
  throw Error("parameters.activation is not a value of ckb::Activation");
}

template <typename T, typename... Choices>
inline constexpr bool kIsOneOf = (std::is_same_v<T, Choices> || ...);

template <typename Functor>
Functor make_functor(const OperandView& operand) {
  using namespace element_wise;
  const Parameters& p = operand.parameters;
  if constexpr (kIsOneOf<Functor, Scale, ScaleAdd>) {
    return {p.alpha};
  } else if constexpr (kIsOneOf<Functor, Bilinear, ScaleAddScaleAddRelu>) {
    return {p.alpha, p.beta};
  } else if constexpr (kIsOneOf<Functor, ConvScale, ConvInvscale, ConvScaleAdd, ConvScaleRelu>) {
    return {p.alpha, p.beta, p.gamma};
  } else if constexpr (kIsOneOf<Functor, Clamp, AddClamp>) {
    return {p.floor, p.ceil};
  } else if constexpr (kIsOneOf<Functor, BiasNormalizeInInferClamp>) {
    return {p.floor, p.ceil, p.epsilon};
  } else if constexpr (kIsOneOf<Functor, ScaleScalePass, ScaleScaleRelu>) {
    return {Scale{p.alpha}, Scale{p.beta}, {}};
  } else if constexpr (kIsOneOf<Functor, DynamicUnaryOp>) {
    return make_activation(p);
  } else {
    static_assert(std::is_empty_v<Functor>, "ckb does not know this functor's parameters");
    return {};
  }
}

}  // namespace ckb::detail
