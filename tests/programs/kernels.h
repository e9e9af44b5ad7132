#pragma once

#include <cuda_runtime_api.h>

/// Adds 1 to each of `count` words.
cudaError_t launch_increment(int* words, int count, cudaStream_t stream);
cudaError_t launch_delay(long long nanoseconds, cudaStream_t stream);
