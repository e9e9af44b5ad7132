#include <algorithm>
#include <array>

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include "engine/experiment/worker/kernels.h"

// In no namespace, so that the timeline shows their plain names.

/// One word a thread. In a loop over words the rounds' own counter would take a share of the multipliers.
extern "C" __global__ void multiply_add(std::uint32_t* words, std::int64_t count, int rounds,
                                        std::uint32_t multiplier, std::uint32_t increment) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  std::uint32_t x = words[i];
  // In assembly, since a compiler could fold the rounds together just as the data check does.
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    asm volatile("mad.lo.u32 %0, %0, %1, %2;" : "+r"(x) : "r"(multiplier), "r"(increment));
  }
  words[i] = x;
}

/// The first `vectors` of 16 bytes, and then the rest byte by byte.
extern "C" __global__ void copy_bytes(char* target, const char* source, std::int64_t vectors,
                                      std::int64_t bytes) {
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  const std::int64_t first = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  for (std::int64_t i = first; i < vectors; i += stride)
    reinterpret_cast<uint4*>(target)[i] = reinterpret_cast<const uint4*>(source)[i];
  for (std::int64_t i = 16 * vectors + first; i < bytes; i += stride) target[i] = source[i];
}

__device__ std::uint64_t gpu_clock() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

extern "C" __global__ void spin(std::uint64_t nanoseconds) {
  for (const std::uint64_t start = gpu_clock(); gpu_clock() - start < nanoseconds;) {
  }
}

namespace copyscope {
namespace {

constexpr std::int64_t threads_in_block = 256;

template <class... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), std::int64_t blocks, std::int64_t threads,
                   cudaStream_t stream, Arguments... arguments) {
  std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(static_cast<unsigned>(blocks)),
                          dim3(static_cast<unsigned>(threads)), pointers.data(), 0, stream);
}

std::int64_t blocks_for(std::int64_t items) {
  return std::max<std::int64_t>(1, (items + threads_in_block - 1) / threads_in_block);
}

}  // namespace

cudaError_t launch_multiply_add(std::uint32_t* words, std::int64_t count, std::int64_t rounds,
                                std::uint32_t multiplier, std::uint32_t increment, cudaStream_t stream) {
  return launch(multiply_add, blocks_for(count), threads_in_block, stream, words, count,
                static_cast<int>(rounds), multiplier, increment);
}

cudaError_t launch_copy(void* target, const void* source, std::int64_t bytes, cudaStream_t stream) {
  const bool aligned =
      (reinterpret_cast<std::uintptr_t>(target) | reinterpret_cast<std::uintptr_t>(source)) % 16 == 0;
  return launch(copy_bytes, blocks_for(bytes / 16), threads_in_block, stream, static_cast<char*>(target),
                static_cast<const char*>(source), aligned ? bytes / 16 : 0, bytes);
}

cudaError_t launch_spin(std::int64_t nanoseconds, bool fills, cudaStream_t stream) {
  static const int blocks_that_fill = [] {
    int blocks = 1;
    int threads = 0;
    cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, reinterpret_cast<const void*>(spin), 0,
                                       threads_in_block);
    return blocks;
  }();
  return launch(spin, fills ? blocks_that_fill : 1, fills ? threads_in_block : 1, stream,
                static_cast<std::uint64_t>(nanoseconds));
}

}  // namespace copyscope
