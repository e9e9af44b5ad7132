// What the program of data flows needs of a device, on the stand-in for the driver.
#include "tests/programs/data_flow/device.h"

#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "tests/stand_ins/recorded/gpu.h"

namespace {

namespace gpu = stand_in_gpu;

void run_add(const char* bytes) {
  Addition given;
  std::memcpy(&given, bytes, sizeof given);
  auto* sums = reinterpret_cast<unsigned*>(gpu::bytes_at(given.sums));
  const auto* terms = reinterpret_cast<const unsigned*>(gpu::bytes_at(given.terms));
  for (std::size_t i = 0; i < given.count; ++i) sums[i] += terms[i] + 1;
}

std::atomic<bool> gate_is_open = false;

void run_gate(const char* /*arguments*/) {
  while (!gate_is_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

std::size_t words_in_buffer() {
  return 1 << 16;
}

void start_device() {
  gpu::start();
}

unsigned* allocate_on_host(std::size_t words) {
  static auto* const kept = new std::vector<std::vector<unsigned>>;
  return kept->emplace_back(words).data();
}

cudaStream_t make_stream() {
  return nullptr;
}

void add_on_device(Addition addition, cudaStream_t stream) {
  static const auto* const kernel = new gpu::Kernel{"add", {sizeof addition}, run_add};
  std::array<void*, 1> arguments{&addition};
  cudaLaunchKernel(kernel, {}, {}, arguments.data(), 0, stream);
}

void hold_stream(cudaStream_t stream) {
  static const auto* const kernel = new gpu::Kernel{"gate", {}, run_gate};
  cudaLaunchKernel(kernel, {}, {}, nullptr, 0, stream);
}

void release_stream() {
  gate_is_open = true;
}
