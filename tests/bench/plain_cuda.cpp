// The baseline for the engine's own overhead: ways of moving data as plain CUDA, with none of our code.
// Prints "GROUP: VARIANT,NANOSECONDS" for each, with the variants' names of the lessons.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/bench/plain_kernels.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t buffer_size = std::size_t{1} << 30U;

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::cerr << cudaGetErrorString(status) << '\n';
  std::exit(EXIT_FAILURE);
}

/// The median of the passes in 0.3 s, and of at least three, after 0.1 s of warming up.
template <class Pass>
void report(const std::string& name, const Pass& pass) {
  std::vector<std::chrono::nanoseconds> times;
  for (const auto begun = Clock::now(); times.size() < 3 || Clock::now() - begun < 400ms;) {
    const auto start = Clock::now();
    pass();
    require(cudaDeviceSynchronize());
    if (start - begun > 100ms) times.push_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  std::cout << name << ',' << times[times.size() / 2].count() << '\n';
}

struct Bench {
  std::vector<char> plain = std::vector<char>(buffer_size, 1);
  char* pinned = nullptr;
  char* device = nullptr;
  cudaStream_t stream = nullptr;

  Bench() {
    require(cudaMallocHost(reinterpret_cast<void**>(&pinned), buffer_size));
    require(cudaMalloc(reinterpret_cast<void**>(&device), buffer_size));
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    std::memset(pinned, 1, buffer_size);
  }

  void upload(std::size_t to, const char* from, std::size_t bytes) const {
    require(cudaMemcpyAsync(device + to, from, bytes, cudaMemcpyHostToDevice, stream));
  }

  void pieces(const std::string& group, std::size_t size) const {
    constexpr std::size_t count = 1000;
    const auto each = [](const auto& copy) {
      for (std::size_t i = 0; i < count; ++i) copy(i);
    };
    const auto asynchronous = [&] {
      each([&](std::size_t i) { upload(i * size, pinned + 2 * i * size, size); });
    };
    report(group + "Blocking and pageable", [&] {
      each([&](std::size_t i) {
        require(cudaMemcpy(device + i * size, &plain[2 * i * size], size, cudaMemcpyHostToDevice));
      });
    });
    report(group + "Asynchronous and pinned", asynchronous);

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    asynchronous();
    require(cudaStreamEndCapture(stream, &graph));
    require(cudaGraphInstantiate(&ready, graph, 0));
    report(group + "A graph", [&] { require(cudaGraphLaunch(ready, stream)); });

    std::array<void*, count> targets{};
    std::array<const void*, count> sources{};
    std::array<std::size_t, count> sizes{};
    each([&](std::size_t i) {
      std::tie(targets.at(i), sources.at(i), sizes.at(i)) =
          std::tuple(device + i * size, pinned + 2 * i * size, size);
    });
#if CUDART_VERSION >= 13000
    cudaMemcpyAttributes attributes{
        .srcAccessOrder = cudaMemcpySrcAccessOrderStream, .srcLocHint = {}, .dstLocHint = {}, .flags = 0};
    std::size_t first = 0;
    report(group + "A batch", [&] {
      require(cudaMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), count, &attributes, &first,
                                   1, stream));
    });
#endif
    report(group + "Packed first", [&] {
      each([&](std::size_t i) { std::memcpy(pinned + i * size, &plain[2 * i * size], size); });
      upload(0, pinned, count * size);
    });
    report(group + "One copy", [&] { upload(0, pinned, count * size); });
  }

  /// 90³ × 3 floats out of 100³ × 3.
  void box() {
    constexpr std::size_t row = 360;
    constexpr std::size_t rows = std::size_t{90} * 90 * 3;
    const auto row_start = [&](std::size_t i) {
      return &plain[i % 90 * 400 + i / 90 % 90 * 40'000 + i / 8100 * 4'000'000];
    };
    const auto volumes = [&](char* host) {
      for (std::size_t i = 0; i < 3; ++i) {
        cudaMemcpy3DParms volume{};
        volume.srcPtr = {host + i * 4'000'000, 400, 400, 100};
        volume.dstPtr = {device + i * row * 8100, row, row, 90};
        volume.extent = {row, 90, 90};
        volume.kind = cudaMemcpyHostToDevice;
        require(cudaMemcpy3DAsync(&volume, stream));
      }
    };
    std::vector<char> gathered(rows * row);
    report("box: A copy per row", [&] {
      for (std::size_t i = 0; i < rows; ++i) upload(i * row, row_start(i), row);
    });
    report("box: 3D copies", [&] { volumes(plain.data()); });
    report("box: Gather first", [&] {
      for (std::size_t i = 0; i < rows; ++i) std::memcpy(&gathered[i * row], row_start(i), row);
      upload(0, gathered.data(), gathered.size());
    });
    report("box: The whole array", [&] { upload(0, plain.data(), 12'000'000); });
    report("box: The whole array pinned", [&] { upload(0, pinned, 12'000'000); });
    report("box: 3D copies pinned", [&] { volumes(pinned); });
  }

  /// 256 MiB up, through a kernel, and down.
  void pipeline(std::size_t chunks, std::size_t stream_count) const {
    constexpr std::size_t total = buffer_size / 4;
    const std::size_t size = total / chunks;
    std::vector<cudaStream_t> streams(stream_count);
    for (cudaStream_t& each : streams) require(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
    report("other: " + std::to_string(chunks) + " chunks on " + std::to_string(stream_count), [&] {
      for (std::size_t i = 0; i < chunks; ++i) {
        cudaStream_t own = streams[i % stream_count];
        require(cudaMemcpyAsync(device + i * size, pinned + i * size, size, cudaMemcpyHostToDevice, own));
        require(launch_rounds(device + i * size, size, 2000, own));
        require(
            cudaMemcpyAsync(pinned + total + i * size, device + i * size, size, cudaMemcpyDeviceToHost, own));
      }
    });
  }

  void others() {
    constexpr std::size_t size = buffer_size / 4;
    pipeline(16, 1);
    pipeline(64, 4);
    pipeline(1024, 4);
    report("other: Mapped", [&] { require(launch_read(device, pinned, size, stream)); });
    report("other: Pageable download",
           [&] { require(cudaMemcpyAsync(plain.data(), device, size, cudaMemcpyDeviceToHost, stream)); });
    void* fresh = nullptr;
    report("other: cudaMalloc", [&] {
      require(cudaMalloc(&fresh, size));
      require(cudaFree(fresh));
    });
    report("other: cudaMallocHost", [&] {
      require(cudaMallocHost(&fresh, size));
      require(cudaFreeHost(fresh));
    });
  }

  void large() {
    report("1 GiB: Pageable", [&] { upload(0, plain.data(), buffer_size); });
    report("1 GiB: Registered", [&] {
      require(cudaHostRegister(plain.data(), buffer_size, 0));
      require(cudaMemcpy(device, plain.data(), buffer_size, cudaMemcpyHostToDevice));
      require(cudaHostUnregister(plain.data()));
    });
    report("1 GiB: Pinned", [&] { upload(0, pinned, buffer_size); });
    constexpr std::size_t thread_count = 12;
    std::array<cudaStream_t, 2 * thread_count> streams{};
    for (cudaStream_t& each : streams) require(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
    report("1 GiB: Staged", [&] {
      std::array<std::jthread, thread_count> threads;
      for (std::size_t i = 0; i < thread_count; ++i) {
        threads.at(i) = std::jthread([&, i] {
          constexpr std::size_t slot_size = std::size_t{2} << 20U;
          for (std::size_t piece = i; piece < buffer_size / slot_size; piece += thread_count) {
            const std::size_t slot = piece % streams.size();
            require(cudaStreamSynchronize(streams.at(slot)));
            std::memcpy(pinned + slot * slot_size, &plain[piece * slot_size], slot_size);
            require(cudaMemcpyAsync(device + piece * slot_size, pinned + slot * slot_size, slot_size,
                                    cudaMemcpyHostToDevice, streams.at(slot)));
          }
        });
      }
    });
  }

  void one_copy(const std::string& group, std::size_t size) {
    for (char* host : {pinned, plain.data()}) {
      const std::string name = group + (host == pinned ? ": Pinned" : ": Pageable");
      report(name + " up", [&] { upload(0, host, size); });
      report(name + " down",
             [&] { require(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream)); });
    }
  }
};

}  // namespace

int main() {
  Bench bench;
  bench.pieces("3 KiB: ", std::size_t{3} << 10U);
  bench.pieces("64 KiB: ", std::size_t{64} << 10U);
  bench.box();
  bench.large();
  bench.others();
  for (const std::size_t kibibytes : {1, 64, 1024, 16384, 65536, 1048576})
    bench.one_copy("one " + std::to_string(kibibytes) + " KiB", kibibytes << 10U);
}
