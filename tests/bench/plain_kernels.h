// The kernels of plain_cuda.cpp. Each function launches one, on whole blocks of 256 threads.
#pragma once

#include <cstddef>

#include <cuda_runtime_api.h>

/// Integer multiply-adds on each 4 bytes.
cudaError_t launch_rounds(void* data, std::size_t bytes, int rounds, cudaStream_t stream);
cudaError_t launch_read(void* target, void* source, std::size_t bytes, cudaStream_t stream);
