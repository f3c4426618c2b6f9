// Stands in for the two calls with which CK's sources add instances. It only names the ops, so
// none is instantiated, and it records which of ckb's instances each one is.
#pragma once

#include <cstdio>
#include <initializer_list>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ck/host_utility/device_prop.hpp"
#include "ck/tensor_operation/gpu/device/impl/device_grouped_conv_bwd_weight_explicit_xdl.hpp"

namespace proof {

// The type that ckb renders for its instance number `Index`.
template <int Index>
struct Rendered {
  using type = void;
};

// Finds the instance to compare with. Two instances of one type would specialize it twice.
template <typename Op>
constexpr int candidate = -1;

template <typename Tuple>
struct Indices;

template <typename... Ops>
struct Indices<std::tuple<Ops...>> {
  static_assert((std::is_same_v<Ops, typename Rendered<candidate<Ops>>::type> && ...),
                "CK has an op that ckb does not render");
  using type = std::integer_sequence<int, candidate<Ops>...>;
};

template <int Dims, typename... ConvolutionThenGemms>
struct ExplicitGemm;

template <int Dims, typename L0, typename L1, typename L2, typename T0, typename T1, typename T2,
          typename E0, typename E1, typename E2, typename... Gemms>
struct ExplicitGemm<Dims, L0, L1, L2, T0, T1, T2, E0, E1, E2, std::tuple<Gemms...>> {
  using type = std::tuple<ck::tensor_operation::device::DeviceGroupedConvBwdWeight_Explicit_Xdl<
      Dims, L0, L1, L2, T0, T1, T2, E0, E1, E2, Gemms>...>;
};

inline std::string device_name;

template <int... Index>
void print(std::integer_sequence<int, Index...>) {
  for (int index : std::initializer_list<int>{Index...}) std::printf(" %d", index);
}

// Prints a line for each device: the instances that `function` adds there.
template <typename Interface>
void run(void (*function)(std::vector<std::unique_ptr<Interface>>&)) {
  static auto& unused = *new std::vector<std::unique_ptr<Interface>>;
  for (const char* device : {"gfx950", "gfx942"}) {
    device_name = device;
    function(unused);
    std::puts("");
  }
}

// Compiles only if the overload set has a function for `Interface`.
template <typename Interface>
std::true_type declared(void (*)(std::vector<std::unique_ptr<Interface>>&));

}  // namespace proof

namespace ck {
inline const std::string& posed_device_name() { return proof::device_name; }
}  // namespace ck

#define RENDERED(index, ...)      \
  template <>                     \
  struct proof::Rendered<index> { \
    using type = __VA_ARGS__;     \
  };                              \
  template <>                     \
  inline constexpr int proof::candidate<proof::Rendered<index>::type> = index

#define get_device_name posed_device_name
#define add_device_operation_instances(instances, ...) \
  ::proof::print(typename ::proof::Indices<__VA_ARGS__>::type{})
