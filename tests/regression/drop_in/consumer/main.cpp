// Prints the name of each instance that computes rightly. It includes nothing of HIP or CK.
#include <ckb/testing.hpp>
#include <cstdio>

int main() {
  using namespace ckb::testing;
  const ckb::Problem problem{
      .input_channels = 64, .output_channels = 64, .image = {8, 8}, .filter = {3, 3}};
  for (const ckb::Instance& instance : ckb::instances()) {
    const Scenario scenario = given(instance.signature(), problem);
    const RunResult outcome = run(instance, scenario);
    if (validate(outcome.result, reference(scenario), tolerance(scenario)).passed()) {
      std::puts(std::string(instance.name()).c_str());
    }
  }
}
