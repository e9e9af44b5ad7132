// Prints the speed of the stager and of the driver's pageable copies, as shares of pinned speed.
// Usage: stager-bench [tune]. With `tune` it first varies each setting in turn, and keeps its best value.
#include <cmath>
#include <functional>
#include <iostream>

#include <fmt/core.h>
#include <sched.h>

#include "engine/experiment/worker/stream_stager.h"
#include "profiling/base/statistics.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

using Copy = std::function<void(std::byte* target, const std::byte* source, Bytes bytes, bool is_upload)>;

void copy_by_driver(std::byte* target, const std::byte* source, Bytes bytes, bool /*is_upload*/) {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, nullptr), "copy");
  check(cudaStreamSynchronize(nullptr), "copy");
}

class Bench {
 public:
  Bench() {
    for (Allocation* each : {&device_, &pinned_, &pageable_}) each->acquire();
    std::memset(pageable_.data(), 1, gibibyte);
  }

  /// Prints a row of the table, and returns its geometric mean.
  double row(const std::string& name, const Copy& copy, const std::vector<Bytes>& sizes) {
    std::string text = fmt::format("{:36}", name);
    double logs = 0;
    for (const Bytes bytes : sizes) {
      if (!pinned_times_.contains(bytes)) pinned_times_[bytes] = times_of(copy_by_driver, pinned_, bytes);
      const Times times = times_of(copy, pageable_, bytes);
      const double up = ratio(pinned_times_[bytes].up, times.up);
      const double down = ratio(pinned_times_[bytes].down, times.down);
      text += fmt::format("   {:.2f} {:.2f}", up, down);
      logs += std::log(up * down) / 2;
    }
    const double mean = std::exp(logs / static_cast<double>(sizes.size()));
    std::cout << fmt::format("{}   {:.3f}\n", text, mean) << std::flush;
    return mean;
  }

  double row(const std::string& name, const StagerSettings& settings, const std::vector<Bytes>& sizes) {
    StreamStager stager(settings);
    return row(name, std::bind_front(&StreamStager::copy, &stager), sizes);
  }

 private:
  struct Times {
    Nanoseconds up = 0;
    Nanoseconds down = 0;
  };

  /// Uploads and downloads take turns, as they do in programs.
  Times times_of(const Copy& copy, const Allocation& host, Bytes bytes) const {
    const auto timed = [&](std::byte* target, const std::byte* source) {
      const auto start = std::chrono::steady_clock::now();
      copy(target, source, bytes, target == device_.data());
      return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    };
    std::vector<Nanoseconds> ups;
    std::vector<Nanoseconds> downs;
    for (Bytes turns = std::clamp<Bytes>(gibibyte / bytes, 3, 21); turns > 0; --turns) {
      ups.push_back(timed(device_.data(), host.data()));
      downs.push_back(timed(host.data(), device_.data()));
    }
    return {summarize(ups).median, summarize(downs).median};
  }

  Allocation device_{{"device", Memory::Device, gibibyte}};
  Allocation pinned_{{"pinned", Memory::Pinned, gibibyte}};
  Allocation pageable_{{"pageable", Memory::Pageable, gibibyte}};
  std::map<Bytes, Times> pinned_times_;
};

void print_heading(const std::vector<Bytes>& sizes) {
  std::cout << fmt::format("\n{:36}", "Up and down, as shares of pinned");
  for (const Bytes bytes : sizes) std::cout << fmt::format("{:>12}", format_size(bytes));
  std::cout << "    Mean\n";
}

void tune(Bench& bench, StagerSettings& best) {
  struct Setting {
    const char* name;
    long StagerSettings::* member;
    std::vector<long> values;
  };
  // The first value of each is the default.
  const std::vector<Setting> settings{
      {"slots", &StagerSettings::slots, {best.slots, 4, 8, 16}},
      {"slot_bytes", &StagerSettings::slot_bytes, {best.slot_bytes, mebibyte, 2 * mebibyte, 8 * mebibyte}},
      {"piece_bytes", &StagerSettings::piece_bytes, {best.piece_bytes, 32 * kibibyte, 128 * kibibyte}},
      {"spin_microseconds", &StagerSettings::spin_microseconds, {best.spin_microseconds, 0, 3000}},
      {"cached_upload_bytes", &StagerSettings::cached_upload_bytes, {best.cached_upload_bytes, 0, tebibyte}},
      {"shared_upload_bytes", &StagerSettings::shared_upload_bytes, {best.shared_upload_bytes, 0, tebibyte}},
      {"shared_ring_bytes",
       &StagerSettings::shared_ring_bytes,
       {best.shared_ring_bytes, 6 * mebibyte, 12 * mebibyte, 16 * mebibyte}},
      {"streamed_download_bytes",
       &StagerSettings::streamed_download_bytes,
       {best.streamed_download_bytes, 0, tebibyte}}};
  const std::vector<Bytes> sizes{4 * mebibyte, 16 * mebibyte, 64 * mebibyte, 256 * mebibyte};
  print_heading(sizes);
  // A smaller gain than this is noise.
  constexpr double clear_gain = 1.01;
  for (int round = 0; round < 2; ++round) {
    for (const Setting& setting : settings) {
      StagerSettings tried = best;
      double to_beat = 0;
      for (const long value : setting.values) {
        tried.*setting.member = value;
        const double mean = bench.row(fmt::format("{} {}", setting.name, value), tried, sizes);
        if (mean <= to_beat) continue;
        to_beat = mean * clear_gain;
        best = tried;
      }
    }
  }
  for (const Setting& setting : settings)
    std::cout << fmt::format("Best: {}={}\n", setting.name, best.*setting.member);
}

void run(bool tunes) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  Bench bench;
  StagerSettings settings{.threads = staging_threads_for(CPU_COUNT(&allowed))};
  if (tunes) tune(bench, settings);

  const std::vector<Bytes> sizes{4 * mebibyte, 16 * mebibyte, 64 * mebibyte, gibibyte};
  print_heading(sizes);
  bench.row("the driver", copy_by_driver, sizes);
  bench.row(tunes ? "the stager, tuned" : "method: staged", settings, sizes);
  for (const int cores : {16, 8, 4, 2, 1}) {
    if (cores > CPU_COUNT(&allowed)) continue;
    for (int core = 0; CPU_COUNT(&allowed) > cores; ++core) CPU_CLR(core, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    bench.row(fmt::format("boost on {}", counted(cores, "core")),
              staging::with_small_ring(staging_threads_for(cores)), sizes);
  }
}

}  // namespace
}  // namespace copyscope

int main(int argc, char** argv) {
  try {
    copyscope::run(argc > 1 && std::string_view(argv[1]) == "tune");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
