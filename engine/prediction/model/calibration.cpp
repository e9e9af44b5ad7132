#include "engine/prediction/model/calibration.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/prediction/model/host_cache.h"
#include "profiling/base/statistics.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr Bytes largest_probe = 256 * mebibyte;
constexpr std::array call_sizes{8 * kibibyte, 24 * kibibyte, 32 * kibibyte};
constexpr std::array duplex_sizes{256 * kibibyte, mebibyte, 4 * mebibyte};
constexpr std::array link_sizes{kibibyte, 16 * kibibyte, 32 * kibibyte, 64 * kibibyte, 256 * kibibyte,
                                mebibyte, 4 * mebibyte,  16 * mebibyte, largest_probe};
constexpr std::array local_sizes{kibibyte, 256 * kibibyte, mebibyte, 16 * mebibyte, largest_probe};
constexpr std::array coarse_sizes{64 * kibibyte, 4 * mebibyte, largest_probe / 2};
constexpr std::array unblocked_sizes{16 * kibibyte, 64 * kibibyte, 256 * kibibyte, mebibyte, 4 * mebibyte};
/// From what fits in a small last-level cache to what fits only in the largest.
constexpr std::array footprint_sizes{4 * mebibyte,  8 * mebibyte,  16 * mebibyte,
                                     32 * mebibyte, 64 * mebibyte, 128 * mebibyte};
/// Enough to drown the fixed costs of a pass, and too few to fill the launch queue.
constexpr int probe_repeats = 256;

constexpr std::size_t calibration_stages = 7;

constexpr const char* upload_step = "{copy: {from: host, to: gpu}}";
constexpr const char* download_step = "{copy: {from: gpu, to: host}}";
constexpr const char* sweep_step = "{kernel: {buffer: gpu, rounds: 1}}";
constexpr const char* spin_step = "{kernel: {buffer: gpu, duration: 20 us}}";
constexpr const char* long_kernel = "{kernel: {buffer: gpu2, duration: 2 ms, stream: 1}}";
constexpr double spin_time = 20 * microsecond;

/// The median duration of the first `most` events of a kind.
double typical_duration(const Trace& trace, EventKind kind, std::size_t most = none) {
  std::vector<Nanoseconds> durations;
  for (EventId id = 0; id < trace.size() && durations.size() < most; ++id) {
    if (trace.columns().kind[id] == kind) durations.push_back(trace.event(id).duration());
  }
  if (durations.empty())
    throw run_failed(fmt::format("Calibration failed: a trace has no {}.", name_of(kind)));
  return static_cast<double>(std::max<Nanoseconds>(1, summarize(durations).median));
}

class Calibrator {
 public:
  explicit Calibrator(const Measure& measure) : measure_(measure) {}

  DeviceProfile run(const DeviceInfo& device) {
    profile_.device = device;
    const std::array<std::function<void()>, calibration_stages> stages{
        [this] {
          measure_link(profile_.upload, EventKind::Upload, upload_step);
          measure_cache();
        },
        [this] { measure_link(profile_.download, EventKind::Download, download_step); },
        [this] { measure_local_work(); },
        [this] {
          measure_gaps();
          measure_duplex();
        },
        [this] { measure_memory(); },
        [this] { measure_pieces(); },
        [this] { measure_placement(); }};
    // The host's speed drifts by a third within seconds on a shared machine, so its costs are measured again
    // before each stage, and the medians kept.
    for (const auto& stage : stages) {
      measure_latency();
      stage();
    }
    return profile_;
  }

 private:
  /// Runs steps on two host and two device buffers of one size.
  Measurement probe(Bytes size, const std::string& steps, const char* memory = "pinned",
                    bool traced = true) const {
    return measure_(
        fmt::format("buffers: {{host: {{memory: {0}, size: {1}}}, gpu: {{memory: device, size: {1}}},\n"
                    "          host2: {{memory: {0}, size: {1}}}, gpu2: {{memory: device, size: "
                    "{1}}}}}\nsteps: [{2}]",
                    memory, size, steps),
        traced);
  }

  struct Series {
    Trace trace;
    double each = 0;  ///< Untraced time for each chunk.
  };

  /// Runs steps on one chunk after another, so that the caches help no more than they would a program.
  Series series(Bytes chunk, const std::string& steps, const char* memory = "pinned", int streams = 1,
                bool traced = true) const {
    const std::int64_t count = std::min<std::int64_t>(probe_repeats, largest_probe / chunk);
    Measurement result =
        probe(chunk * count,
              fmt::format("{{chunks: {{size: {}, streams: {}}}, steps: [{}]}}", chunk, streams, steps),
              memory, traced);
    const double fixed = profile_.latency.start + profile_.latency.wake;
    return {std::move(result.trace), std::round(std::max(1.0, (static_cast<double>(result.time) - fixed) /
                                                                  static_cast<double>(count)))};
  }

  double time_for_each(Bytes chunk, const std::string& steps, const char* memory = "pinned",
                       int streams = 1) const {
    return series(chunk, steps, memory, streams, false).each;
  }

  /// Adds a sample of a figure, and sets the figure to the median of its samples so far.
  void settle(double& figure, double sample) {
    std::vector<Nanoseconds>& samples = samples_[&figure];
    samples.push_back(std::llround(std::max(0.0, sample)));
    figure = static_cast<double>(summarize(samples).median);
  }

  /// Calls that come before a long kernel on another stream delay it by just the host's time for them.
  void measure_latency() {
    LatencyProfile& latency = profile_.latency;
    const Measurement alone = probe(kibibyte, long_kernel);
    const auto measure_call = [&](const char* step, double& untraced, double& tracing) {
      const Measurement after =
          probe(kibibyte, fmt::format("{{repeat: {}, steps: [{}]}}, {}", probe_repeats, step, long_kernel));
      const double each = ratio(after.time - alone.time, probe_repeats);
      settle(untraced, each);
      settle(tracing, ratio(after.trace.length() - alone.trace.length(), probe_repeats) - each);
      return each;
    };
    measure_call(sweep_step, latency.launch_call, profile_.tracing.launch_call);
    const double copy_call = measure_call(upload_step, latency.copy_call, profile_.tracing.copy_call);
    std::vector<std::pair<Bytes, double>>& extra = profile_.upload.switching_call.points;
    extra.resize(1 + call_sizes.size());
    extra.front() = {kibibyte, 0};
    for (std::size_t i = 0; i < call_sizes.size(); ++i) {
      extra[i + 1].first = call_sizes.at(i);
      // The kernel has a stream of its own, so that it waits for all the calls and for none of the copies.
      const auto steps = fmt::format(
          "{{chunks: {{size: {}, streams: 4}}, steps: [{}]}}, {{kernel: {{buffer: gpu2, duration: 2 ms, "
          "stream: 5}}}}",
          call_sizes.at(i), upload_step);
      settle(extra[i + 1].second,
             (time_of(probe_repeats * call_sizes.at(i), steps) - static_cast<double>(alone.time)) /
                     probe_repeats -
                 copy_call);
    }

    // A blocking copy's round trip is its call, the start, the copy and the wake-up. The trace shows the
    // start,
    // so the wake-up is what is left.
    const Series trips = series(kibibyte, "{copy: {from: host, to: gpu, blocking: true}}");
    const double both =
        std::max(0.0, trips.each - copy_call - typical_duration(trips.trace, EventKind::Upload));
    std::vector<Nanoseconds> starts;
    const EventColumns& events = trips.trace.columns();
    for (EventId id = 0; id < trips.trace.size(); ++id) {
      if (events.call[id] != none) starts.push_back(events.start[id] - events.end[events.call[id]]);
    }
    const double start =
        starts.empty() ? 0 : std::clamp(static_cast<double>(summarize(starts).median), 0.0, both);
    settle(latency.start, start);
    settle(latency.wake, both - start);
  }

  void measure_link(LinkProfile& link, EventKind direction, const char* step) const {
    for (const Bytes size : link_sizes) {
      link.pinned.points.emplace_back(size, typical_duration(series(size, step).trace, direction));
      const Series pageable = series(size, step, "pageable");
      link.pageable.points.emplace_back(size,
                                        std::min(pageable.each, typical_duration(pageable.trace, direction)));
      link.pageable_call.points.emplace_back(size, pageable.each);
    }
    // If the copy behind a long kernel holds the host, a second long kernel on another stream starts late.
    constexpr Nanoseconds long_time = 4 * millisecond;
    for (const Bytes size : unblocked_sizes) {
      const auto steps = fmt::format(
          "{{kernel: {{buffer: gpu, duration: {0} ns}}}}, {1}, {{kernel: {{buffer: gpu2, duration: {0} ns, "
          "stream: 1}}}}",
          long_time, step);
      if (probe(size, steps, "pageable", false).time < 2 * long_time) link.largest_unblocked = size;
    }
  }

  /// A probe's passes all upload the same buffer, so they find in the cache as much of it as fits there.
  void measure_cache() {
    Curve& curve = profile_.upload_by_footprint.emplace();
    for (const Bytes size : footprint_sizes)
      curve.points.emplace_back(size, time_of(size, upload_step, "pageable"));
    // The link's largest probe is one such upload too.
    curve.points.push_back(profile_.upload.pageable_call.points.back());
  }

  void measure_gaps() {
    LatencyProfile& latency = profile_.latency;
    // Large enough that the host stays ahead of the device.
    constexpr Bytes size = 256 * kibibyte;
    const double up = profile_.upload.pinned.at(size);
    latency.copy_gap = std::max(0.0, time_for_each(size, upload_step) - up);
    latency.engine_gap =
        std::clamp(time_for_each(size, upload_step, "pinned", 4) - up, 0.0, latency.copy_gap);

    const Series spins = series(size, spin_step);
    const double spin = typical_duration(spins.trace, EventKind::Kernel);
    profile_.kernel.spin_extra = std::max(0.0, spin - spin_time);
    latency.kernel_gap = std::max(0.0, spins.each - spin);

    const double stages =
        time_for_each(size, fmt::format("{}, {}, {}", upload_step, sweep_step, download_step));
    latency.handoff = std::round(
        std::max(0.0, stages - up - profile_.kernel.sweep.at(size) - profile_.download.pinned.at(size)) / 3);
  }

  void measure_duplex() {
    constexpr Bytes size = 16 * mebibyte;
    // The faster direction ends sooner, so only the early copies surely had company.
    constexpr std::size_t early = 8;
    constexpr const char* both_ways =
        "{copy: {from: host, to: gpu}}, {copy: {from: gpu2, to: host2, stream: 1}}";
    const Trace both = series(size, both_ways).trace;
    const auto speed = [&](const LinkProfile& link, EventKind kind) {
      return std::clamp(std::round(1000 * link.pinned.at(size) / typical_duration(both, kind, early)) / 1000,
                        0.01, 1.0);
    };
    profile_.upload.duplex_speed = speed(profile_.upload, EventKind::Upload);
    profile_.download.duplex_speed = speed(profile_.download, EventKind::Download);

    // Smaller copies hinder each other more, or less. Their untraced time tells by how much.
    profile_.duplex_by_size.points.clear();
    for (const Bytes small : duplex_sizes) {
      const double up = profile_.upload.pinned.at(small);
      const double down = profile_.download.pinned.at(small);
      const double together =
          std::min(up / profile_.upload.duplex_speed, down / profile_.download.duplex_speed);
      const double alone =
          up + down - together * (profile_.upload.duplex_speed + profile_.download.duplex_speed);
      const double measured = time_for_each(small, both_ways) - profile_.latency.copy_gap - alone;
      profile_.duplex_by_size.points.emplace_back(
          small, std::clamp(std::round(1000 * together / std::max(1.0, measured)) / 1000, 0.5, 2.0));
    }
    profile_.duplex_by_size.points.emplace_back(size, 1);
  }

  void measure_local_work() {
    for (const Bytes size : local_sizes) {
      const auto add = [&](Curve& curve, const char* step, EventKind kind) {
        curve.points.emplace_back(size, typical_duration(series(size, step).trace, kind));
      };
      add(profile_.device_copy, "{copy: {from: gpu, to: gpu2}}", EventKind::DeviceCopy);
      add(profile_.memset, "{memset: gpu}", EventKind::Memset);
      add(profile_.kernel.sweep, sweep_step, EventKind::Kernel);
      profile_.host_copy.points.emplace_back(
          size, time_for_each(size, "{copy: {from: host, to: host2}}", "pageable"));
    }
    constexpr double rounds = 4000;
    const auto rounds_time = [&](Bytes size) {
      const Trace trace = probe(size, fmt::format("{{kernel: {{buffer: gpu, rounds: {}}}}}", rounds)).trace;
      return std::max(1.0, typical_duration(trace, EventKind::Kernel) - profile_.kernel.sweep.at(1));
    };
    profile_.kernel.round_time = rounds_time(kibibyte) / rounds;
    profile_.kernel.rounds_rate = std::round(rounds * largest_probe / 4 / rounds_time(largest_probe));
  }

  double time_of(Bytes size, const std::string& steps, const char* memory = "pinned") const {
    return static_cast<double>(probe(size, steps, memory, false).time);
  }

  /// The result of `measure`, or `estimate` if the machine lacks the feature.
  double measured_or(double estimate, const std::string& feature, const std::function<double()>& measure) {
    try {
      return measure();
    } catch (const UnsupportedProbe&) {
      if (std::ranges::count(lacking_, feature) == 0) lacking_.push_back(feature);
      profile_.derived = "estimated times for " + join_words(lacking_, "and");
      return estimate;
    }
  }

  void measure_managed_memory(Bytes size) {
    MemoryProfile& memory = profile_.memory;
    const double fault = measured_or(profile_.upload.pageable.at(size), "managed memory", [&] {
      return time_of(size, "{kernel: {buffer: host, rounds: 1}}", "managed");
    });
    const double up =
        measured_or(fault, "prefetching", [&] { return time_of(size, "{prefetch: host}", "managed"); });
    const double there_and_back = measured_or(2 * up, "prefetching", [&] {
      constexpr const char* touch = "{host: {buffer: host, rounds: 1}}";
      return time_of(
                 size,
                 fmt::format("{{prefetch: host}}, {{prefetch: {{buffer: host, to: host}}}}, sync, {}", touch),
                 "managed") -
             time_of(size, touch, "pageable");
    });
    memory.fault.points.emplace_back(size, fault);
    memory.prefetch.points.emplace_back(size, up);
    memory.prefetch_back.points.emplace_back(size, std::max(up, there_and_back - up));
  }

  void measure_memory() {
    MemoryProfile& memory = profile_.memory;
    for (const Bytes size : coarse_sizes) {
      const auto add = [&](Curve& curve, const char* steps, const char* kind) {
        curve.points.emplace_back(size, time_of(size, steps, kind));
      };
      constexpr const char* pair = "{alloc: host}, {free: host}";
      add(memory.device, pair, "device");
      add(memory.pinned, pair, "pinned");
      memory.pool.points.emplace_back(size, measured_or(memory.device.at(size), "memory pools",
                                                        [&] { return time_of(size, pair, "pool"); }));
      memory.registering.points.emplace_back(
          size, measured_or(memory.pinned.at(size), "registering memory", [&] {
            return time_of(size, "{register: host}, {unregister: host}", "pageable");
          }));
      measure_managed_memory(size);
      add(profile_.upload.staged, "{copy: {from: host, to: gpu, method: staged}}", "pageable");
      add(profile_.download.staged, "{copy: {from: gpu, to: host, method: staged}}", "pageable");
    }
    constexpr double multiply_adds = 1000.0 * mebibyte / 4;
    profile_.kernel.host_rounds_rate =
        std::round(100 * multiply_adds / time_of(mebibyte, "{host: {buffer: host, rounds: 1000}}")) / 100;
  }

  void measure_pieces() {
    // Rows of an odd length, as an array's are: the driver has a faster way for round ones.
    constexpr Bytes count = Bytes{70} * 50;
    const auto each_adds = [&](const char* method, const char* memory, const Curve& whole) {
      const auto step = fmt::format(
          "{{copy: {{from: host, to: gpu, array: 120x80x50, box: 110x70x50, method: {}}}}}", method);
      return std::round(std::max(0.0, time_of(2 * mebibyte, step, memory) -
                                          whole.at(probe_row_bytes * count) - profile_.latency.start -
                                          profile_.latency.wake) /
                        count);
    };
    const LinkProfile& link = profile_.upload;
    PieceProfile& pieces = profile_.pieces;
    pieces.pinned_row = each_adds("3d", "pinned", link.pinned);
    pieces.pageable_row = each_adds("3d", "pageable", link.pageable_call);
    pieces.batch = measured_or(profile_.latency.copy_call, "batches of copies",
                               [&] { return each_adds("batch", "pinned", link.pinned); });
    const double graph =
        time_of(probe_repeats * kibibyte,
                fmt::format("{{graph: {{}}, steps: [{{chunks: 1K, steps: [{}]}}]}}", upload_step));
    pieces.graph_gap = std::round(std::max(0.0, graph / probe_repeats - link.pinned.at(kibibyte)));
  }

  /// Nothing if the machine has no such place.
  std::optional<Placement> times_with(const std::string& field) const {
    const auto time = [&](const std::string& memory, const char* steps) {
      return time_of(largest_probe / 4, steps, (memory + field).c_str());
    };
    try {
      return Placement{time("pinned", upload_step), time("pageable", upload_step),
                       time("pageable", "{register: host}, {unregister: host}")};
    } catch (const UnsupportedProbe&) {
      return std::nullopt;
    } catch (const Error&) {
      if (field.empty()) throw;
      return std::nullopt;
    }
  }

  void measure_placement() {
    const std::optional<Placement> plain = times_with("");
    if (!plain) return;
    const auto factors = [&](const Placement& times) {
      const auto factor = [&](double Placement::* part) {
        return std::clamp(std::round(100 * times.*part / (*plain).*part) / 100, 0.01, 100.0);
      };
      return Placement{factor(&Placement::pinned_copy), factor(&Placement::pageable_copy),
                       factor(&Placement::pinning)};
    };
    PlacementProfile& placement = profile_.placement;
    if (const auto times = times_with(", huge_pages: true")) placement.huge_pages = factors(*times);
    constexpr std::size_t most_nodes = 8;
    while (placement.numa_nodes.size() < most_nodes) {
      const auto times = times_with(fmt::format(", numa: {}", placement.numa_nodes.size()));
      if (!times) break;
      placement.numa_nodes.push_back(factors(*times));
    }
  }

  const Measure& measure_;
  DeviceProfile profile_;
  std::vector<std::string> lacking_;
  std::map<const double*, std::vector<Nanoseconds>> samples_;
};

}  // namespace

DeviceProfile calibrate(const DeviceInfo& device, const Measure& measure) {
  return Calibrator(measure).run(device);
}

std::size_t calibration_run_count() {
  // With one NUMA node.
  constexpr std::size_t single_probes = 22;
  return single_probes + calibration_stages * (4 + call_sizes.size()) +
         2 * (2 * link_sizes.size() + unblocked_sizes.size()) + footprint_sizes.size() + duplex_sizes.size() +
         4 * local_sizes.size() + 10 * coarse_sizes.size();
}

}  // namespace copyscope
