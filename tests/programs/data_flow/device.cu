#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include "tests/programs/data_flow/device.h"

namespace {

std::atomic<bool> gate_is_open = false;

}  // namespace

__global__ void add(Addition given) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < given.count) given.sums[i] += given.terms[i] + 1;
}

std::size_t words_in_buffer() {
  return 1 << 20;
}

void start_device() {
  cudaSetDevice(0);
}

unsigned* allocate_on_host(std::size_t words) {
  void* memory = nullptr;
  cudaMallocHost(&memory, words * sizeof(unsigned));
  return std::fill_n(static_cast<unsigned*>(memory), words, 0U) - words;
}

cudaStream_t make_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  return stream;
}

void add_on_device(Addition addition, cudaStream_t stream) {
  constexpr unsigned block = 256;
  std::array<void*, 1> arguments{&addition};
  cudaLaunchKernel(reinterpret_cast<const void*>(add), dim3((addition.count + block - 1) / block),
                   dim3(block), arguments.data(), 0, stream);
}

void hold_stream(cudaStream_t stream) {
  const auto wait = [](void* /*nothing*/) {
    while (!gate_is_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  cudaLaunchHostFunc(stream, wait, nullptr);
}

void release_stream() {
  gate_is_open = true;
}
