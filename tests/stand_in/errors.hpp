#pragma once

#include <hip/hip_runtime_api.h>

inline thread_local hipError_t last_error = hipSuccess;

inline hipError_t fail(hipError_t error) { return last_error = error; }
