// Three instances in one source, of which only the first would compute anything.
#include <hip/hip_runtime.h>

__global__ void working_kernel(float* out) { out[threadIdx.x] = 1; }

__global__ void empty_kernel([[maybe_unused]] float* out) {
#ifdef __gfx1100__
  out[threadIdx.x] = 1;
#endif
}

#ifndef __HIP_DEVICE_COMPILE__
__global__ void host_only_kernel(float* out) { out[threadIdx.x] = 1; }
extern "C" void ckb_create_any_missing(float* out) { host_only_kernel<<<1, 1>>>(out); }
#endif

extern "C" void ckb_create_any_working(float* out) { working_kernel<<<1, 1>>>(out); }
extern "C" void ckb_create_any_hollow(float* out) { empty_kernel<<<1, 1>>>(out); }
