// The tutorial's program. It brightens 100 frames of 4K video on the GPU.
// With -DPINNED it has the fix that Copyscope finds.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int size = 3840 * 2160 * 4;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

__global__ void brighten(unsigned char* pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) pixels[i] = 255 * powf(pixels[i] / 255.0F, 0.8F);
}

unsigned char* host_buffer() {
  void* buffer = nullptr;
#ifdef PINNED
  check(cudaMallocHost(&buffer, size));
#else
  buffer = std::malloc(size);
#endif
  return static_cast<unsigned char*>(std::memset(buffer, 100, size));
}

int main() {
  unsigned char* work = nullptr;
  check(cudaMalloc(&work, size));
  unsigned char* frame = host_buffer();
  unsigned char* result = host_buffer();

  const auto start = std::chrono::steady_clock::now();
  long checksum = 0;
  for (int i = 0; i < 100; ++i) {
    frame[i] = i;
    check(cudaMemcpy(work, frame, size, cudaMemcpyHostToDevice));
    brighten<<<(size + 255) / 256, 256>>>(work);
    check(cudaMemcpy(result, work, size, cudaMemcpyDeviceToHost));
    checksum += result[i] + result[size - 1 - i];
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("elapsed_ms %.1f\nchecksum %ld\n", elapsed.count(), checksum);
}
