// Programs whose uploads are needless, or only look so. Each prints a checksum of what it computed.
// Usage: data-flow SCENE
#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/data_flow/device.h"

namespace {

const std::size_t count = words_in_buffer();
const std::size_t size = count * sizeof(unsigned);
constexpr int rounds = 20;
constexpr cudaMemcpyKind up = cudaMemcpyHostToDevice;
constexpr cudaMemcpyKind down = cudaMemcpyDeviceToHost;

class Scenes {
 public:
  Scenes() {
    cudaMalloc(reinterpret_cast<void**>(&image), size);
    cudaMalloc(reinterpret_cast<void**>(&table), size);
    std::iota(host, host + count, 1U);
    std::iota(other, other + count, 7U);
    cudaMemcpy(image, other, size, up);
    cudaMemcpy(table, other, size, up);
  }

  /// The host reads what comes down, and changes it in every `period`th round.
  void round_trip(int times, int period) {
    for (int round = 1; round <= times; ++round) {
      cudaMemcpy(image, host, size, up);  // Back again.
      add(image, table);
      cudaMemcpy(host, image, size, down);
      seen += host[0];
      if (round % period == 0) ++host[count - 1];
    }
  }

  /// The upload is issued while the download that fills its source has yet to run.
  void round_trip_ahead() const {
    for (int round = 0; round < rounds; ++round) {
      add(image, table);
      cudaMemcpyAsync(host, image, size, down, stream);
      cudaMemcpyAsync(image, host, size, up, stream);
    }
  }

  void through_the_host() const {
    for (int round = 0; round < rounds; ++round) {
      add(image, table);
      cudaMemcpy(host, image, size, down);
      cudaMemcpy(table, host, size, up);
    }
  }

  void constant() const {
    for (int round = 0; round < rounds; ++round) {
      cudaMemcpy(table, host, size, up);  // The constant.
      add(image, table);
    }
  }

  void reset() const {
    for (int round = 0; round < rounds; ++round) {
      cudaMemcpy(image, host, size, up);
      add(image, table);
    }
  }

  /// The second upload of a round restores the first one's bytes, which are new in each round.
  void reset_to_new() const {
    for (int round = 0; round < rounds; ++round) {
      ++host[0];
      cudaMemcpy(image, host, size, up);
      add(image, table);
      cudaMemcpy(image, host, size, up);
      add(image, table);
    }
  }

  /// One line sends the whole table in each round, and now and then a row of it that has been edited.
  void patch() const {
    constexpr std::size_t row = 1024;
    const auto send = [this](std::size_t first, std::size_t words) {
      cudaMemcpy(table + first, host + first, words * sizeof(unsigned), up);
    };
    for (std::size_t round = 1; round <= rounds; ++round) {
      send(0, count);
      if (round % 7 == 0) {
        ++host[round * row];
        send(round * row, row);
      }
      add(image, table);
    }
  }

  /// Each part is sent once by its line, and all of them by an earlier one.
  void tiles() const {
    const std::size_t tile = count / 16;
    for (std::size_t first = 0; first < count; first += tile) {
      cudaMemcpy(table + first, other + first, tile * sizeof(unsigned), up);
      add_on_device({image + first, table + first, tile}, stream);
    }
  }

  void broadcast() const {
    for (int round = 0; round < rounds; ++round) {
      unsigned* own = nullptr;
      cudaMalloc(reinterpret_cast<void**>(&own), size);
      cudaMemcpy(own, host, size, up);
      add(image, own);
    }
  }

  /// Fresh memory is often zero, and memory that is used again often holds the last round's bytes.
  void zeros_to_fresh_memory() const {
    const unsigned* zeros = allocate_on_host(count);
    for (int round = 0; round < rounds; ++round) {
      unsigned* scratch = nullptr;
      cudaMalloc(reinterpret_cast<void**>(&scratch), size);
      cudaMemcpy(scratch, zeros, size, up);
      add(image, scratch);
      cudaFree(scratch);
    }
  }

  void capture() {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(table, host, size, up, stream);
    cudaGraph_t graph = nullptr;
    seen += cudaStreamEndCapture(stream, &graph);
    constant();
  }

  void stream_waits_for_host() const {
    hold_stream(stream);
    for (int round = 0; round < 3; ++round) cudaMemcpyAsync(table, host, size, up, stream);
    release_stream();
    cudaDeviceSynchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    constant();
  }

  void threads() const {
    const std::jthread second([this] {
      start_thread();
      for (int round = 0; round < rounds; ++round) cudaMemcpy(table, host, size, up);
    });
    for (int round = 0; round < rounds; ++round) cudaMemcpy(image, other, size, up);
  }

  void forks() const {
    constant();
    cudaDeviceSynchronize();
    if (fork() == 0) _exit(0);
    wait(nullptr);
    constant();
  }

  void print_checksum() const {
    cudaMemcpy(other, image, size, down);
    std::cout << std::accumulate(other, other + count, seen) << '\n';
  }

 private:
  /// The runtime makes its context current on a thread in the first call there that needs it.
  static void start_thread() { cudaDeviceSynchronize(); }
  void add(unsigned* sums, const unsigned* terms) const { add_on_device({sums, terms, count}, stream); }

  // NOLINTBEGIN(readability-identifier-naming): the reports name the buffers after these.
  unsigned* host = allocate_on_host(count);
  unsigned* other = allocate_on_host(count);
  unsigned* image = nullptr;
  unsigned* table = nullptr;
  cudaStream_t stream = make_stream();
  unsigned seen = 0;
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, std::function<void(Scenes&)>> all{
      {"round-trip", [](Scenes& scenes) { scenes.round_trip(rounds, 2 * rounds); }},
      {"rare-change", [](Scenes& scenes) { scenes.round_trip(120, 100); }},
      {"always-changed", [](Scenes& scenes) { scenes.round_trip(rounds, 1); }},
      {"round-trip-ahead", &Scenes::round_trip_ahead},
      {"through-the-host", &Scenes::through_the_host},
      {"constant", &Scenes::constant},
      {"reset", &Scenes::reset},
      {"reset-to-new", &Scenes::reset_to_new},
      {"patch", &Scenes::patch},
      {"tiles", &Scenes::tiles},
      {"broadcast", &Scenes::broadcast},
      {"zeros", &Scenes::zeros_to_fresh_memory},
      {"capture", &Scenes::capture},
      {"waits-for-host", &Scenes::stream_waits_for_host},
      {"threads", &Scenes::threads},
      {"fork", &Scenes::forks}};
  const std::function<void(Scenes&)>& scene = all.at(argc > 1 ? argv[1] : "");
  start_device();
  Scenes scenes;
  scene(scenes);
  scenes.print_checksum();
} catch (const std::exception& error) {
  std::cerr << "Usage: data-flow SCENE. " << error.what() << '\n';
  return 2;
}
