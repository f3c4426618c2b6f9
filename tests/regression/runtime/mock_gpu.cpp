// Preloaded before the emulator, it makes that pass for a GPU whose clock counts launches.
// A launch takes 1 ms and 1 us a workgroup, but every fifth takes a second more.
// With MOCK_FAULT=hang, abort or error, that befalls any launch of MOCK_WORKGROUPS workgroups.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

namespace {

double now = 0;
int launches = 0;
bool spoilt = false;
std::map<hipEvent_t, double> recorded;

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string_view setting(const char* name) { return std::getenv(name) ? std::getenv(name) : ""; }

}  // namespace

extern "C" {

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const hipError_t status =
      next<decltype(hipGetDeviceProperties)>("hipGetDevicePropertiesR0600")(properties, device);
  std::strcpy(properties->name, "a mock");
  return status;
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t lds,
                           hipStream_t stream) {
  const unsigned workgroups = grid.x * grid.y * grid.z;
  if (setting("MOCK_WORKGROUPS") == std::to_string(workgroups)) {
    if (setting("MOCK_FAULT") == "hang") pause();
    if (setting("MOCK_FAULT") == "abort") std::abort();
    spoilt = true;
  }
  now += 1 + 0.001 * workgroups + (++launches % 5 == 0 ? 1000 : 0);
  return next<decltype(hipLaunchKernel)>("hipLaunchKernel")(kernel, grid, block, arguments, lds,
                                                            stream);
}

// As in HIP, the error stays for the life of the process.
hipError_t hipDeviceSynchronize() { return spoilt ? hipErrorIllegalAddress : hipSuccess; }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  recorded[event] = now;
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t from, hipEvent_t to) {
  *milliseconds = recorded.at(to) - recorded.at(from);
  return hipSuccess;
}
}
