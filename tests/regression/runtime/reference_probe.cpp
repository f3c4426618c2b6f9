// For each line that holds a signature and a problem, prints the scenario's tensors and the
// reference's result, each as a line of numbers in memory order. See test_reference.py.
#include <iostream>

#include "ckb/testing.hpp"
#include "reading.hpp"

namespace {

void print(const ckb::testing::HostTensor& tensor) {
  for (std::size_t i = 0; i < tensor.size(); ++i) std::cout << tensor.get(i) << ' ';
  std::cout << '\n';
}

void answer() {
  const ckb::Signature signature = read_signature();
  const ckb::Problem problem = read_problem(signature.spatial_dim);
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
