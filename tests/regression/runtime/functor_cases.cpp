// CK's functors, made by the adapter and run on the host, against the reference's formulas.
#include <cmath>

#include "cases.hpp"
#include "ck/ck.hpp"
#include "ckb/detail/arithmetic.hpp"
#include "ckb/detail/functors.hpp"

namespace {

using namespace ck::tensor_operation::element_wise;
using enum ckb::Elementwise;

constexpr ckb::Parameters kParameters{0.75f, 1.5f, 2, -1, 2.5f, 0.125f};

double as_double(float value) { return value; }
double as_double(ck::f8_fnuz_t value) { return ck::type_convert<float>(value); }
double as_double(ck::f8_ocp_t value) { return ck::type_convert<float>(value); }

template <typename Functor, typename Result = float>
bool agrees(ckb::Elementwise op, const ckb::Parameters& parameters, auto... ds) {
  const Functor functor = ckb::detail::make_functor<Functor>({.parameters = parameters});
  const double d[ckb::kMaxAuxiliaries] = {ds...};
  const double tolerance = sizeof(Result) == 1 ? 0x1p-4 : 1e-5;
  for (const float x : {-3.0f, -0.25f, 0.5f, 1.25f, 7.0f}) {
    Result result;
    functor(result, x, ds...);
    const double expected = ckb::detail::apply(op, parameters, x, d);
    if (!(std::fabs(as_double(result) - expected) <= tolerance * std::fabs(expected))) return false;
  }
  return true;
}

}  // namespace

CASE(the_reference_fuses_as_ck_does) {
  CHECK(agrees<Scale>(scale, kParameters));
  CHECK(agrees<ScaleAdd>(scale_add, kParameters, 0.5f));
  CHECK(agrees<Bilinear>(bilinear, kParameters, 0.5f));
  CHECK(agrees<Clamp>(clamp, kParameters));
  CHECK(agrees<AddClamp>(add_clamp, kParameters, 0.5f));
  CHECK(agrees<BiasNormalizeInInferClamp>(bias_bnorm_clamp, kParameters, 0.5f, 0.125f, 3.0f, 1.5f,
                                          0.75f));
  CHECK(agrees<ScaleAddScaleAddRelu>(scaleadd_scaleadd_relu, kParameters, 0.5f, 0.125f));
  CHECK(agrees<ConvScale, ck::f8_t>(conv_scale, kParameters));
  CHECK(agrees<ConvInvscale, ck::f8_t>(conv_invscale, kParameters));
  CHECK(agrees<ConvScaleAdd, ck::f8_t>(conv_scale_add, kParameters, 0.5f));
  CHECK(agrees<ConvScaleRelu, ck::f8_t>(conv_scale_relu, kParameters));
  CHECK(agrees<ScaleScalePass>(scale_scale_pass, kParameters));
  CHECK(agrees<ScaleScaleRelu>(scale_scale_relu, kParameters));
  CHECK(!agrees<Scale>(scale_scale_pass, kParameters));
}

CASE(the_reference_activates_as_ck_does) {
  ckb::Parameters parameters = kParameters;
  for (int i = 0; i <= static_cast<int>(ckb::Activation::power); ++i) {
    parameters.activation = static_cast<ckb::Activation>(i);
    std::cerr << "activation " << i << '\n';
    CHECK(agrees<DynamicUnaryOp>(dynamic_unary_op, parameters));
  }
}

template <typename CkType>
static void check_conversions(ckb::DataType type, ckb::Fp8Format format) {
  using Code = std::conditional_t<sizeof(CkType) == 1, std::uint8_t, std::uint16_t>;
  const auto ours = ckb::detail::small_float(type, format);
  for (unsigned code = 0; code <= std::numeric_limits<Code>::max(); ++code) {
    const float value = ck::type_convert<float>(ck::bit_cast<CkType>(static_cast<Code>(code)));
    const double decoded = ckb::detail::decode(ours, code);
    CHECK(std::isnan(value) ? std::isnan(decoded) : decoded == value);
    if (!std::isfinite(value) || value == 0) continue;
    // The value itself, the tie with its neighbour, and either side of that tie.
    const double next = ckb::detail::decode(ours, code + 1);
    for (const double share : {0.0, 0.375, 0.5, 0.625}) {
      const float between = std::isfinite(next) ? value + share * (next - value) : value;
      CHECK(ckb::detail::encode(ours, between) ==
            ck::bit_cast<Code>(ck::type_convert<CkType>(between)));
    }
  }
}

CASE(every_small_float_converts_as_in_ck) {
  using enum ckb::DataType;
  using enum ckb::Fp8Format;
  check_conversions<ck::half_t>(fp16, none);
  check_conversions<ck::bhalf_t>(bf16, none);
  check_conversions<ck::f8_fnuz_t>(fp8, fnuz);
  check_conversions<ck::bf8_fnuz_t>(bf8, fnuz);
  check_conversions<ck::f8_ocp_t>(fp8, ocp);
  check_conversions<ck::bf8_ocp_t>(bf8, ocp);
}
