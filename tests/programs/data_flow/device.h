// What the program of data flows needs of a device. It is built for a real one, and for a stand-in.
#pragma once

#include <cstddef>

#include <cuda_runtime_api.h>

/// Each sum grows by its term and by one.
struct Addition {
  unsigned* sums = nullptr;
  const unsigned* terms = nullptr;
  std::size_t count = 0;
};

/// Enough for their copies to stand out on that device.
std::size_t words_in_buffer();
void start_device();
/// Pinned, and zero.
unsigned* allocate_on_host(std::size_t words);
cudaStream_t make_stream();
void add_on_device(Addition addition, cudaStream_t stream);
/// Keeps a stream busy until release_stream.
void hold_stream(cudaStream_t stream);
void release_stream();
