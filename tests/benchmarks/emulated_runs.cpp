// Runs the named instance on the self-test's problems, or on a layer of ResNet-50 if a second
// argument is given. It does so twice, and prints the second time's seconds: CPU, then elapsed.
#include <chrono>
#include <ctime>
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
  std::chrono::duration<double> elapsed;
  double cpu_seconds = 0;
  for (int time = 0; time < 2; ++time) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    for (const Scenario& scenario : scenarios) {
      if (run(instance, scenario).status != RunResult::Status::ran) return 1;
    }
    elapsed = std::chrono::steady_clock::now() - start;
    cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  }
  std::cout << cpu_seconds << ' ' << elapsed.count() << '\n';
}
