#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <cuda_runtime.h>

[[maybe_unused]] constexpr long KiB = 1024, MiB = 1024 * KiB, GiB = 1024 * MiB;

#define CHECK(call) check((call), __LINE__)
void check(cudaError_t status, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "Line %d: %s\n", line, cudaGetErrorString(status));
  std::_Exit(1);
}
