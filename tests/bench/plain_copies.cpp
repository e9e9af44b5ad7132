// The baseline for the engine's own overhead: the same uploads as a plain CUDA loop, with none of our code.
// Usage: plain-copies COUNT BYTES. Prints the median time of a pass in nanoseconds.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

namespace {

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::cerr << cudaGetErrorString(status) << '\n';
  std::exit(EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  const std::size_t count = std::strtoul(argv[1], nullptr, 10);
  const std::size_t bytes = std::strtoul(argv[2], nullptr, 10);
  void* host = nullptr;
  void* device = nullptr;
  cudaStream_t stream = nullptr;
  require(cudaMallocHost(&host, count * bytes));
  require(cudaMalloc(&device, count * bytes));
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::memset(host, 1, count * bytes);

  constexpr int warm_ups = 60;
  constexpr int passes = 51;
  std::vector<std::chrono::nanoseconds> times;
  for (int pass = -warm_ups; pass < passes; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < count; ++i) {
      require(cudaMemcpyAsync(static_cast<char*>(device) + i * bytes, static_cast<char*>(host) + i * bytes,
                              bytes, cudaMemcpyHostToDevice, stream));
    }
    require(cudaDeviceSynchronize());
    if (pass >= 0) times.push_back(std::chrono::steady_clock::now() - start);
  }
  std::ranges::sort(times);
  std::cout << times[passes / 2].count() << '\n';
}
