// An ordinary HIP program, with nothing of ckb or CK. It prints what the GPU got wrong.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int kThreads = 96, kBlocks = 6, kCount = kThreads * kBlocks;

__constant__ int offset;
__device__ unsigned total;

struct Result {
  int thread, neighbour, reversed, looked_up, called, block_sum;
  long long remainder;
  float quotient, exponential;
  double fine_quotient;
};

__host__ __device__ __attribute__((noinline)) int triangle(const int* n) {
  int sum = 0;
  for (int i = 0; i <= *n % 7; ++i) sum = sum * 3 + i;
  return sum;
}

// Numerators and denominators from the smallest floats to the largest.
__host__ __device__ float extreme(int i) { return ldexpf(1 + i % 13 / 16.f, i * 37 % 270 - 143); }

__global__ void compute(Result* results, float* sum) {
  extern __shared__ int shared[];
  __shared__ int block_sum;
  const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const int i = thread + kThreads * (blockIdx.x + gridDim.x * blockIdx.z);
  if (thread == 0) block_sum = 0;
  shared[thread] = i;
  __syncthreads();
  atomicAdd(&block_sum, thread);
  atomicAdd(&total, i);
  atomicAdd(sum, 0.5f);
  volatile int table[32];
  for (int j = 0; j < 32; ++j) table[j] = j * i;
  __syncthreads();
  results[i] = {i + offset,
                __shfl_xor(i, 5),
                shared[kThreads - 1 - thread],
                table[i % 32],
                triangle(&shared[thread]),
                block_sum,
                (-123456789012345LL * i) % (i + 77),
                extreme(i) / extreme(i * i),
                expf(i / 64.f),
                1.0 / (i + 3)};
}

int wrong = 0;
#define EXPECT(condition) \
  if (!(condition) && wrong++ < 10) std::printf("wrong: %s\n", #condition)

int main() {
  Result* results;
  float* sum;
  const int seven = 7;
  EXPECT(hipMalloc(&results, kCount * sizeof(Result)) == hipSuccess);
  EXPECT(hipHostMalloc(&sum, sizeof(float)) == hipSuccess);
  EXPECT(hipMemcpyToSymbol(offset, &seven, sizeof(seven)) == hipSuccess);
  *sum = 0;
  compute<<<dim3(3, 1, 2), dim3(8, 4, 3), kThreads * sizeof(int)>>>(results, sum);
  EXPECT(hipGetLastError() == hipSuccess);

  std::vector<Result> got(kCount);
  unsigned got_total;
  EXPECT(hipMemcpy(got.data(), results, kCount * sizeof(Result), hipMemcpyDefault) == hipSuccess);
  EXPECT(hipMemcpyFromSymbol(&got_total, total, sizeof(total)) == hipSuccess);
  EXPECT(got_total == kCount * (kCount - 1) / 2 && *sum == kCount / 2);
  for (int i = 0; i < kCount; ++i) {
    EXPECT(got[i].thread == i + 7);
    EXPECT(got[i].neighbour == (i ^ 5));
    EXPECT(got[i].reversed == i + kThreads - 1 - 2 * (i % kThreads));
    EXPECT(got[i].looked_up == i % 32 * i);
    EXPECT(got[i].called == triangle(&i));
    EXPECT(got[i].block_sum == kThreads * (kThreads - 1) / 2);
    EXPECT(got[i].remainder == (-123456789012345LL * i) % (i + 77));
    EXPECT(got[i].quotient == extreme(i) / extreme(i * i));
    EXPECT(std::abs(got[i].exponential / std::exp(i / 64.f) - 1) < 1e-6);
    EXPECT(got[i].fine_quotient == 1.0 / (i + 3));
  }
  std::printf("%d wrong\n", wrong);
  return wrong == 0 ? 0 : 3;
}
