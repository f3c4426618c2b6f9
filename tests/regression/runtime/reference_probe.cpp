// For each line that holds a signature and a problem, prints the scenario's tensors and the
// reference's result, each as a line of numbers in memory order. See test_reference.py.
#include <iostream>

#include "ckb/testing.hpp"

namespace {

template <typename T>
T read() {
  T value;
  std::cin >> value;
  return value;
}

template <typename Enum>
Enum read_enum() {
  const auto word = read<std::string>();
  for (int i = 0; ckb::to_string(Enum(i)) != "unknown"; ++i) {
    if (ckb::to_string(Enum(i)) == word) return Enum(i);
  }
  throw std::invalid_argument(word);
}

ckb::Layout read_layout() {
  ckb::Layout layout;
  std::cin >> layout.letters;
  return layout;
}

ckb::Operand read_operand() {
  ckb::Operand operand{.layout = read_layout(),
                       .type = read_enum<ckb::DataType>(),
                       .op = read_enum<ckb::Elementwise>()};
  for (int i = 0, count = read<int>(); i < count; ++i)
    operand.auxiliaries[i] = {read_layout(), operand.type};
  return operand;
}

void print(const ckb::testing::HostTensor& tensor) {
  for (std::size_t i = 0; i < tensor.size(); ++i) std::cout << tensor.get(i) << ' ';
  std::cout << '\n';
}

void answer() {
  const ckb::Signature signature{read_enum<ckb::Direction>(), read<int>(), read_operand(),
                                 read_operand(), read_operand()};
  const auto sizes = [&] {
    std::vector<std::int64_t> values(signature.spatial_dim);
    for (std::int64_t& value : values) std::cin >> value;
    return values;
  };
  const ckb::Problem problem{read<int>(), read<int>(), read<int>(), read<int>(), sizes(),
                             sizes(),     sizes(),     sizes(),     sizes(),     sizes()};
  const auto scenario =
      ckb::testing::given(signature, problem, ckb::Fp8Format::none, read<std::uint32_t>());

  for (const auto* operand : {&scenario.input, &scenario.weight, &scenario.output}) {
    print(operand->tensor);
    for (const auto& auxiliary : operand->auxiliaries) print(auxiliary);
  }
  print(ckb::testing::reference(scenario));
}

}  // namespace

int main() {
  std::cout.precision(17);
  // Reading flushes std::cout.
  while (!(std::cin >> std::ws).eof()) answer();
}
