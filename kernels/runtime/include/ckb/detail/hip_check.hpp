#pragma once

#include <hip/hip_runtime_api.h>

#include <string>

#include "ckb/error.hpp"

namespace ckb::detail {

inline void hip_check(hipError_t status, const char* action) {
  if (status != hipSuccess) {
    throw Error(std::string(action) + " failed with " + hipGetErrorName(status));
  }
}

}  // namespace ckb::detail
