#pragma once

#include <cstddef>

#include <cuda_runtime.h>

/// Adds 1 to each of `count` words.
cudaError_t launch_increment(int* words, int count, cudaStream_t stream);
/// Some arithmetic on each of `count` values, which takes longer the more `rounds` it has.
cudaError_t launch_smooth(float* values, std::size_t count, int rounds, cudaStream_t stream);
/// The symbol of 1,024 words of constant memory.
const void* constant_table();
cudaError_t launch_delay(long long nanoseconds, cudaStream_t stream);
