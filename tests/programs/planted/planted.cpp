// Usage: planted NAME [fixed]. With no name it lists each program and the finding that it should get.
#include "tests/programs/planted/planted.h"

#include <array>
#include <chrono>
#include <iostream>
#include <numeric>

#include <nvtx3/nvToolsExt.h>

namespace planted {
namespace {

using Clock = std::chrono::steady_clock;

float* numbered(void* memory, std::size_t count) {
  static std::uint32_t next = 0;
  auto* words = static_cast<std::uint32_t*>(memory);
  std::iota(words, words + count, next);
  next += count;
  return static_cast<float*>(memory);
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::cerr << cudaGetErrorString(status) << '\n';
  std::exit(99);
}

float* pageable_floats(std::size_t count) {
  return numbered(new float[count], count);
}

float* pinned_floats(std::size_t count) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(float)));
  return numbered(memory, count);
}

float* managed_floats(std::size_t count) {
  void* memory = nullptr;
  check(cudaMallocManaged(&memory, count * sizeof(float), cudaMemAttachGlobal));
  return numbered(memory, count);
}

float* device_floats(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  return static_cast<float*>(memory);
}

std::vector<cudaStream_t> make_streams(std::size_t count, unsigned flags) {
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& stream : streams) check(cudaStreamCreateWithFlags(&stream, flags));
  return streams;
}

void upload(float* target, const float* source, std::size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(target, source, count * sizeof(float), cudaMemcpyHostToDevice, stream));
}

void download(float* target, const float* source, std::size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(target, source, count * sizeof(float), cudaMemcpyDeviceToHost, stream));
}

void compute_on_host(int microseconds) {
  for (const auto end = Clock::now() + std::chrono::microseconds(microseconds); Clock::now() < end;) {
  }
}

void timed(const std::function<void()>& work) {
  check(launch_smooth(device_floats(mebibyte), mebibyte, 100'000, nullptr));
  check(cudaDeviceSynchronize());
  nvtxRangePushA("work");
  const auto start = Clock::now();
  work();
  check(cudaDeviceSynchronize());
  const std::chrono::nanoseconds time = Clock::now() - start;
  nvtxRangePop();
  std::cout << time.count() << '\n';
}

}  // namespace planted

int main(int argc, char** argv) {
  struct Program {
    std::string_view name;
    std::string_view finding;
    void (*run)(bool fixed);
  };
  using namespace planted;
  constexpr std::array programs{Program{"frames", "pageable-memory", frames},
                                Program{"records", "small-copies", records},
                                Program{"one-stream", "no-overlap", one_stream},
                                Program{"whole-array", "no-overlap", whole_array},
                                Program{"forgotten-stream", "default-stream", forgotten_stream},
                                Program{"sync-each-chunk", "blocking-sync", sync_each_chunk},
                                Program{"loss-each-step", "blocking-sync", loss_each_step},
                                Program{"scratch-each-chunk", "allocation-in-loop", scratch_each_chunk},
                                Program{"scratch-each-call", "allocation-in-loop", scratch_each_call},
                                Program{"lookup-table", "repeated-transfer", lookup_table},
                                Program{"one-field", "strided-copy", one_field},
                                Program{"managed-grid", "page-faults", managed_grid},
                                Program{"slow-loader", "host-starved", slow_loader},
                                Program{"pipeline", "healthy", pipeline},
                                Program{"solver", "healthy", solver},
                                Program{"double-buffer", "healthy", double_buffer}};
  for (const Program& program : programs) {
    if (argc == 1) std::cout << program.name << ' ' << program.finding << '\n';
    if (argc == 1 || program.name != argv[1]) continue;
    program.run(argc > 2 && std::string_view(argv[2]) == "fixed");
    return 0;
  }
  return argc == 1 ? 0 : 2;
}
