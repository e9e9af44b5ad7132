// Ordinary CUDA programs whose work is known, for recording. They use none of our code.
// Usage: known-work SCENE [NUMBER]
#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <iostream>
#include <map>
#include <thread>
#include <vector>

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/kernels.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t mebi = 1 << 20;

void require(int status) {
  if (status == 0) return;
  std::cerr << "CUDA error " << status << '\n';
  std::exit(99);
}

struct Scene {
  std::vector<int> plain = std::vector<int>(mebi, 7);
  void* pinned = nullptr;
  int* device = nullptr;
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;

  Scene() {
    require(cudaMallocHost(&pinned, 4 * mebi));
    require(cudaMalloc(reinterpret_cast<void**>(&device), 4 * mebi));
    require(cudaStreamCreate(&first));
    require(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  }

  void upload(std::size_t bytes) const {
    require(cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, first));
  }

  void every_kind() {
    nvtxRangePushA("work");
    require(cudaMemcpy(device, plain.data(), 4 * mebi, cudaMemcpyHostToDevice));
    require(cudaMemsetAsync(device, 0, 4000, first));
    require(launch_increment(device, 2000, first));
    require(launch_delay(2'000'000, first));
    cudaEvent_t done = nullptr;
    require(cudaEventCreate(&done));
    require(cudaEventRecord(done, first));
    require(cudaStreamWaitEvent(second, done));
    require(cudaMemcpyAsync(pinned, device, 8000, cudaMemcpyDeviceToHost, second));
    require(cudaStreamSynchronize(second));
    nvtxRangePop();
    std::cout << static_cast<int*>(pinned)[0] << ' ' << static_cast<int*>(pinned)[1999] << '\n';
    require(cudaMemcpy2D(device, 256, plain.data(), 1024, 200, 30, cudaMemcpyHostToDevice));
    require(cudaMemcpy(device + 1024, device, 512, cudaMemcpyDeviceToDevice));
    require(cudaDeviceSynchronize());
    require(cudaFree(device));
  }

  void graph() const {
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t ready = nullptr;
    require(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    upload(mebi);
    require(launch_increment(device, 1000, first));
    require(cudaMemcpyAsync(pinned, device, 4000, cudaMemcpyDeviceToHost, first));
    require(cudaStreamEndCapture(first, &captured));
    require(cudaGraphInstantiate(&ready, captured, 0));
    for (int launch = 0; launch < 5; ++launch) require(cudaGraphLaunch(ready, first));
  }

  /// Rounds of 500 launches of a graph of 100 kernels, which are tiny or else take `nanoseconds` each.
  void timed_graphs(int rounds, long long nanoseconds = 0) const {
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t ready = nullptr;
    require(cudaMemset(device, 0, sizeof(int)));
    require(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 100; ++node)
      require(nanoseconds == 0 ? launch_increment(device, 1000, first) : launch_delay(nanoseconds, first));
    require(cudaStreamEndCapture(first, &captured));
    require(cudaGraphInstantiate(&ready, captured, 0));
    timed(500, rounds, [&] {
      require(cudaGraphLaunch(ready, first));
      require(cudaStreamSynchronize(first));
    });
  }

  /// The same bytes go five times to a symbol and to a box, and as a batch.
  void other_copies() {
    for (int round = 0; round < 5; ++round) {
      require(cudaMemcpyToSymbol(constant_table(), plain.data(), 4096));
      cudaMemcpy3DParms box{};
      box.srcPtr = {plain.data(), 1024, 1024, 16};
      box.dstPtr = {device, 512, 512, 8};
      box.extent = {256, 4, 3};
      box.kind = cudaMemcpyHostToDevice;
      require(cudaMemcpy3D(&box));
#if CUDART_VERSION >= 13000
      const std::array<void*, 2> targets{device + 65536, device + 131072};
      const std::array<const void*, 2> sources{pinned, pinned};
      const std::array<std::size_t, 2> sizes{100, 200};
      cudaMemcpyAttributes attributes{};
      attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
      std::size_t first_with_them = 0;
      require(cudaMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), 2, &attributes,
                                   &first_with_them, 1, first));
#endif
    }
  }

  void threads() const {
    std::vector<std::jthread> all;
    for (std::size_t thread = 1; thread <= 4; ++thread) {
      all.emplace_back([this, thread] {
        for (int copy = 0; copy < 500; ++copy)
          require(
              cudaMemcpyAsync(device, pinned, 1000 * thread, cudaMemcpyHostToDevice, cudaStreamPerThread));
        require(cudaStreamSynchronize(cudaStreamPerThread));
      });
    }
  }

  void constant() {
    for (int round = 0; round < 5; ++round) {
      plain[0] = round;
      require(cudaMemcpy(device, plain.data(), 1000, cudaMemcpyHostToDevice));
      require(cudaMemcpy(device + 1024, &plain[1024], mebi, cudaMemcpyDefault));  // The constant.
    }
  }

  /// A range for each step, of which only the even ones are called "even". Work outlasts its range.
  void steps(int count) const {
    for (int step = 0; step < count; ++step) {
      nvtxRangePushA(step % 2 == 0 ? "even" : "odd");
      require(launch_delay(1'000'000, first));
      upload(1000 + step % 2);
      nvtxRangePop();
      std::this_thread::sleep_for(10ms);
    }
  }

  /// For three seconds the GPU always has work queued. Prints how many kernels it had finished by then.
  void busy(int microseconds) const {
    std::vector<cudaEvent_t> done(2);
    for (cudaEvent_t& each : done) require(cudaEventCreate(&each));
    nvtxRangePushA("never ends");
    std::size_t launched = 0;
    for (const auto start = Clock::now(); Clock::now() - start < 3s; ++launched) {
      require(cudaEventSynchronize(done[launched % 2]));
      require(launch_delay(1000LL * microseconds, first));
      require(cudaEventRecord(done[launched % 2], first));
    }
    std::cout << launched - 2 << '\n' << std::flush;
  }

  void timed_uploads(int copies, std::size_t bytes, int rounds) const {
    timed(copies, rounds, [=, this] { upload(bytes); });
  }

  /// Prints the median nanoseconds of some rounds of steps, and the peak of memory in KiB.
  static void timed(int steps, int rounds, const std::function<void()>& step) {
    std::vector<Clock::duration> times;
    for (int round = 0; round < rounds; ++round) {
      const auto start = Clock::now();
      for (int i = 0; i < steps; ++i) step();
      require(cudaDeviceSynchronize());
      times.push_back(Clock::now() - start);
    }
    std::ranges::sort(times);
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    std::cout << "timed " << times[times.size() / 2].count() << ' ' << used.ru_maxrss << '\n';
  }
};

void managed(int mebibytes) {
  int* words = nullptr;
  const int count = mebibytes * static_cast<int>(mebi / 4);
  require(cudaMallocManaged(reinterpret_cast<void**>(&words), mebibytes * mebi));
  std::fill_n(words, count, 1);
  require(launch_increment(words, count, nullptr));
  require(cudaDeviceSynchronize());
  std::cout << words[0] << '\n';
}

template <class Function>
Function driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION < 12050
  require(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#else
  require(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
#endif
  return reinterpret_cast<Function>(function);
}

void driver() {
  require(cudaSetDevice(0));
  std::vector<char> bytes(3000);
  CUdeviceptr device = 0;
  require(driver_function<decltype(&cuMemAlloc)>("cuMemAlloc")(&device, bytes.size()));
  require(driver_function<decltype(&cuMemcpyHtoD)>("cuMemcpyHtoD")(device, bytes.data(), 3000));
  require(driver_function<decltype(&cuMemcpyDtoH)>("cuMemcpyDtoH")(bytes.data(), device, 2000));
}

void in_a_child(const std::function<void()>& work) {
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
    return;
  }
  work();
  std::exit(0);
}

/// One child forks before CUDA starts and uses it. Another forks after, and only exits.
void forks() {
  nvtxRangePushA("before CUDA");
  in_a_child([] {
    Scene().upload(111);
    require(cudaDeviceSynchronize());
  });
  nvtxRangePop();
  const Scene scene;
  scene.upload(222);
  in_a_child([] {});
  scene.upload(333);
}

void ranges_alone() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes{};
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxRangePushA("outer");
  nvtxDomainRangePushEx(domain, &attributes);
  nvtxRangePop();
  const nvtxRangeId_t crossing = nvtxRangeStartA("crossing");
  std::thread(nvtxRangeEnd, crossing).join();
  in_a_child([] {
    nvtxRangePop();
    nvtxRangePushW(L"child");
  });
  nvtxDomainRangePop(domain);
}

}  // namespace

int main(int argc, char** argv) try {
  const int number = argc > 2 ? std::stoi(argv[2]) : 0;
  const auto then = [number](const std::function<void()>& end) {
    return [=] {
      Scene().busy(number);
      end();
    };
  };
  const std::map<std::string, std::function<void()>> scenes{
      {"every-kind", [] { Scene().every_kind(); }},
      {"graph", [] { Scene().graph(); }},
      {"graphs", [&] { Scene().timed_graphs(number); }},
      {"long-graphs", [] { Scene().timed_graphs(1, 15'000); }},
      {"other-copies", [] { Scene().other_copies(); }},
      {"threads", [] { Scene().threads(); }},
      {"constant", [] { Scene().constant(); }},
      {"steps", [&] { Scene().steps(number); }},
      {"managed", [&] { managed(number); }},
      {"driver", driver},
      {"forks", forks},
      {"crash", then([] { std::raise(SIGSEGV); })},
      {"exit", then([] { _exit(5); })},
      {"kill", then([] { std::raise(SIGKILL); })},
      {"interrupt", then([] { kill(0, SIGINT); })},
      {"small", [&] { Scene().timed_uploads(10'000, 3072, number); }},
      {"large", [&] { Scene().timed_uploads(1000, mebi, number); }}};
  if (argc > 1 && argv[1] == std::string("ranges")) {
    ranges_alone();
    return 0;
  }
  scenes.at(argc > 1 ? argv[1] : "")();
  require(cudaDeviceSynchronize());
} catch (const std::exception& error) {
  std::cerr << "Usage: known-work SCENE [NUMBER]. " << error.what() << '\n';
  return 2;
}
