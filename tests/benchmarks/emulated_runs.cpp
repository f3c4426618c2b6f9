// Runs the named instance on the self-test's problems, or on a layer of ResNet-50 if a second
// argument is given. It does so twice, and prints the seconds that the second time took.
#include <chrono>
#include <iostream>

#include "ckb/testing.hpp"

int main(int argc, char** argv) {
  using namespace ckb::testing;
  const ckb::Instance instance = ckb::find(argv[1]);
  const ckb::Problem layer{.batch = 4,
                           .input_channels = 128,
                           .output_channels = 128,
                           .image = {28, 28},
                           .filter = {3, 3},
                           .left_pads = {1, 1}};
  std::vector<Scenario> scenarios;
  for (const ckb::Problem& problem : argc > 2 ? std::vector{layer} : supported_problems(instance)) {
    scenarios.push_back(given(instance.signature(), problem));
  }

  // The first time also disassembles the kernels.
  std::chrono::duration<double> seconds;
  for (int time = 0; time < 2; ++time) {
    const auto start = std::chrono::steady_clock::now();
    for (const Scenario& scenario : scenarios) {
      if (run(instance, scenario).status != RunResult::Status::ran) return 1;
    }
    seconds = std::chrono::steady_clock::now() - start;
  }
  std::cout << seconds.count() << '\n';
}
