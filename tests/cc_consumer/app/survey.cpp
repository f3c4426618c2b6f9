#include "survey.hpp"

#include <hip/hip_runtime_api.h>

#include <ckb/library.hpp>
#include <iostream>

bool survey() {
  for (const ckb::Instance& instance : ckb::contents()) std::cout << instance.name() << '\n';
  int gpus;
  std::cout << hipGetErrorName(hipGetDeviceCount(&gpus)) << '\n';
  return !ckb::contents().empty();
}
