// A HIP runtime that only says how it is used. Its GPU is named after the copy of it that was
// built.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>

namespace {

bool alive = false;
int kernels = 0;
void* handle;

__attribute__((constructor)) void start() {
  alive = true;
  std::puts("loaded " NAME);
}

__attribute__((destructor)) void stop() { alive = false; }

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

extern "C" {

void** __hipRegisterFatBinary(const void*) {
  require(alive);
  return &handle;
}

void __hipRegisterFunction(void** binary) {
  require(alive && binary == &handle);
  ++kernels;
}

void __hipRegisterVar(void** binary) { require(alive && binary == &handle); }
void __hipUnregisterFatBinary(void**) { require(alive); }

hipError_t hipGetDevice(int*) {
  require(kernels > 0);
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  std::snprintf(properties->gcnArchName, sizeof(properties->gcnArchName), NAME);
  return hipSuccess;
}
}
