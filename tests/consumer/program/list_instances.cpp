#include <hip/hip_runtime_api.h>

#include <ckb/library.hpp>
#include <iostream>

int main() {
  for (const ckb::Instance& instance : ckb::contents()) {
    for (const auto& arch : instance.archs()) std::cout << instance.name() << ' ' << arch << '\n';
  }
  std::cout << hipGetErrorName(hipErrorNoDevice) << '\n';  // the real runtime answers
}
