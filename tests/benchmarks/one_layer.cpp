// Runs the named instance on a layer of ResNet-50, and prints the seconds that it took.
#include <chrono>
#include <iostream>

#include "ckb/testing.hpp"

int main(int, char** argv) {
  using namespace ckb::testing;
  const ckb::Instance instance = ckb::find(argv[1]);
  const ckb::Problem layer{.batch = 16,
                           .input_channels = 128,
                           .output_channels = 128,
                           .image = {28, 28},
                           .filter = {3, 3},
                           .left_pads = {1, 1}};
  const Scenario scenario = given(instance.signature(), layer);
  // The first run also disassembles the kernel.
  run(instance, scenario);

  const auto start = std::chrono::steady_clock::now();
  const RunResult outcome = run(instance, scenario);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  std::cout << wall.count() << '\n';
  return outcome.status != RunResult::Status::ran;
}
