// The stand-in's device, errors, streams and events. See docs/testing.md.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "errors.hpp"

namespace {

constexpr int kComputeUnits = 64;

const char* arch() { return std::getenv("CKB_STAND_IN_ARCH"); }

int wave_size() {
  const char* size = std::getenv("CKB_STAND_IN_WAVE_SIZE");
  if (size == nullptr) {
    // A guess would make CK launch the kernels of the other wave size, which are empty.
    std::fputs("stand-in HIP runtime: set CKB_STAND_IN_WAVE_SIZE too\n", stderr);
    std::abort();
  }
  return std::atoi(size);
}

hipError_t check_device(int device) {
  if (arch() == nullptr) return fail(hipErrorNoDevice);
  return device == 0 ? hipSuccess : fail(hipErrorInvalidDevice);
}

}  // namespace

hipError_t hipGetDeviceCount(int* count) {
  *count = arch() == nullptr ? 0 : 1;
  return check_device(0);
}

hipError_t hipGetDevice(int* device) {
  *device = 0;
  return check_device(0);
}

hipError_t hipSetDevice(int device) { return check_device(device); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  if (const hipError_t status = check_device(device); status != hipSuccess) return status;
  *properties = {};
  std::snprintf(properties->name, sizeof(properties->name), "ckb stand-in");
  std::snprintf(properties->gcnArchName, sizeof(properties->gcnArchName), "%s", arch());
  properties->warpSize = wave_size();
  properties->multiProcessorCount = kComputeUnits;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  if (const hipError_t status = check_device(device); status != hipSuccess) return status;
  switch (attribute) {
    case hipDeviceAttributeWarpSize:
      *value = wave_size();
      return hipSuccess;
    case hipDeviceAttributeMultiprocessorCount:
      *value = kComputeUnits;
      return hipSuccess;
    default:
      return fail(hipErrorNotSupported);
  }
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, size_t) {
  *blocks = 1;
  return hipSuccess;
}

hipError_t hipPeekAtLastError() { return last_error; }
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
const char* hipGetErrorString(hipError_t error) { return hipGetErrorName(error); }

const char* hipGetErrorName(hipError_t error) {
  switch (error) {
    case hipSuccess:
      return "hipSuccess";
    case hipErrorNoDevice:
      return "hipErrorNoDevice";
    case hipErrorInvalidDevice:
      return "hipErrorInvalidDevice";
    case hipErrorInvalidValue:
      return "hipErrorInvalidValue";
    case hipErrorOutOfMemory:
      return "hipErrorOutOfMemory";
    case hipErrorInvalidConfiguration:
      return "hipErrorInvalidConfiguration";
    case hipErrorInvalidDeviceFunction:
      return "hipErrorInvalidDeviceFunction";
    case hipErrorNotSupported:
      return "hipErrorNotSupported";
    default:
      return "hipErrorUnknown";
  }
}

// Nothing is asynchronous, so there is never anything to wait for.
hipError_t hipDeviceSynchronize() { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t, hipStream_t) { return hipSuccess; }

struct ihipEvent_t {};

hipError_t hipEventCreate(hipEvent_t* event) {
  *event = new ihipEvent_t;
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

// Not zero, since callers divide by it.
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t, hipEvent_t) {
  *milliseconds = 1;
  return hipSuccess;
}
