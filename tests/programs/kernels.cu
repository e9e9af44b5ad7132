#include <array>

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include "tests/programs/kernels.h"

namespace known {

template <class Word>
__global__ void increment(Word* words, int count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < static_cast<unsigned>(count)) ++words[i];
}

__global__ void smooth(float* values, std::size_t count, int rounds) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float value = values[i];
  for (int round = 0; round < rounds; ++round) value = value * 0.999F + 0.5F;
  values[i] = value;
}

__device__ long long now() {
  long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void delay(long long nanoseconds) {
  for (const long long start = now(); now() - start < nanoseconds;) {
  }
}

}  // namespace known

cudaError_t launch_increment(int* words, int count, cudaStream_t stream) {
  std::array<void*, 2> arguments{static_cast<void*>(&words), &count};
  return cudaLaunchKernel(reinterpret_cast<const void*>(known::increment<int>), dim3((count + 255) / 256),
                          dim3(256), arguments.data(), 0, stream);
}

cudaError_t launch_smooth(float* values, std::size_t count, int rounds, cudaStream_t stream) {
  std::array<void*, 3> arguments{static_cast<void*>(&values), &count, &rounds};
  return cudaLaunchKernel(reinterpret_cast<const void*>(known::smooth), dim3((count + 255) / 256), dim3(256),
                          arguments.data(), 0, stream);
}

cudaError_t launch_delay(long long nanoseconds, cudaStream_t stream) {
  std::array<void*, 1> arguments{&nanoseconds};
  return cudaLaunchKernel(reinterpret_cast<const void*>(known::delay), dim3(1), dim3(1), arguments.data(), 0,
                          stream);
}

__constant__ int table_on_device[1024];  // NOLINT(modernize-avoid-c-arrays)

const void* constant_table() {
  return static_cast<const void*>(table_on_device);
}
