// The experiments' kernels. Each function launches one and returns CUDA's verdict on the launch.
#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

namespace copyscope {

/// x = multiplier · x + increment, `rounds` times over, on each of `count` words.
cudaError_t launch_multiply_add(std::uint32_t* words, std::int64_t count, std::int64_t rounds,
                                std::uint32_t multiplier, std::uint32_t increment, cudaStream_t stream);

/// Either side may be pinned host memory, which the kernel then reaches across the link.
cudaError_t launch_copy(void* target, const void* source, std::int64_t bytes, cudaStream_t stream);

/// One thread watches the GPU's clock, so kernels on other streams can run beside it. With `fills`, enough
/// threads do so to occupy the whole GPU.
cudaError_t launch_spin(std::int64_t nanoseconds, bool fills, cudaStream_t stream);

}  // namespace copyscope
