#include <array>

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include "tests/bench/plain_kernels.h"

__global__ void plain_rounds(unsigned* data, int rounds, unsigned factor) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x = data[i];
#pragma unroll 16
  for (int round = 0; round < rounds; ++round)
    asm volatile("mad.lo.u32 %0, %0, %1, %1;" : "+r"(x) : "r"(factor));
  data[i] = x;
}

__global__ void plain_read(uint4* target, const uint4* source) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  target[i] = source[i];
}

cudaError_t launch_rounds(void* data, std::size_t bytes, int rounds, cudaStream_t stream) {
  unsigned factor = 69069;
  std::array<void*, 3> arguments{static_cast<void*>(&data), &rounds, &factor};
  return cudaLaunchKernel(reinterpret_cast<const void*>(plain_rounds), dim3(bytes / 4 / 256), dim3(256),
                          arguments.data(), 0, stream);
}

cudaError_t launch_read(void* target, void* source, std::size_t bytes, cudaStream_t stream) {
  std::array<void*, 2> arguments{static_cast<void*>(&target), static_cast<void*>(&source)};
  return cudaLaunchKernel(reinterpret_cast<const void*>(plain_read), dim3(bytes / 16 / 256), dim3(256),
                          arguments.data(), 0, stream);
}
