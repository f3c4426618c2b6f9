// Preloaded, it reports each launch and runs none, for a program whose pointers lead nowhere.
#include <hip/hip_runtime_api.h>

#include <cstdio>

hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t, hipStream_t) {
  std::puts("launched");
  return hipSuccess;
}
