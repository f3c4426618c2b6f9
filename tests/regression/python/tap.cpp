// Preloaded before the emulator, it makes that pass for a real GPU, and prints what is enqueued.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstring>

namespace {

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void report(const char* action, hipStream_t stream) {
  std::printf("%s on %zu\n", action, reinterpret_cast<size_t>(stream));
  std::fflush(stdout);
}

}  // namespace

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const hipError_t status =
      next<decltype(hipGetDeviceProperties)>("hipGetDevicePropertiesR0600")(properties, device);
  std::strcpy(properties->name, "AMD Instinct MI300X");
  return status;
}

hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t, hipStream_t stream) {
  report("launch", stream);
  return hipSuccess;
}

hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream) {
  report("allocate", stream);
  return next<hipError_t(void**, size_t)>("hipMalloc")(data, bytes);
}

hipError_t hipFreeAsync(void* data, hipStream_t stream) {
  report("free", stream);
  return next<hipError_t(void*)>("hipFree")(data);
}
