// The trace of a made-up data-parallel job, for the window's tests, its random walks and its benchmark.
//
// In each iteration a rank loads, uploads, computes, meets the others in an all-reduce, and waits for it.
#pragma once

#include <random>

#include "engine/app/session/trace_run.h"
#include "profiling/trace/builder.h"

namespace copyscope {

struct JobShape {
  enum class Layout { OwnGpus, SharedGpu, OneProcess };

  std::uint32_t ranks = 8;
  std::uint32_t late = 5;  ///< It loads 3 ms longer than the others.
  int iterations = 10;
  int kernels = 6;  ///< In each iteration. Each has three events: a range, a call and itself.
  Layout layout = Layout::OwnGpus;
  bool overlaps = false;  ///< A kernel runs beside the end of each all-reduce.
  std::string group = "world";
};

class MadeJob {
 public:
  static constexpr Nanoseconds delay = 3 * millisecond;
  static constexpr Nanoseconds moving = 900 * microsecond;
  static constexpr Bytes reduced = 36'000'000;

  explicit MadeJob(JobShape shape) : shape_(std::move(shape)), random_(shape_.ranks) {}

  Trace finish() && {
    Nanoseconds start = 0;
    for (int i = 0; i < shape_.iterations; ++i) {
      // The late rank has no jitter, so the all-reduce moves data for the same time in every iteration.
      const Nanoseconds all_in =
          start + usual_load + delay + upload_time + shape_.kernels * kernel_pitch + launch;
      for (rank_ = 0; rank_ < shape_.ranks; ++rank_) add_iteration(start, all_in + moving);
      start = all_in + moving + pause;
    }
    for (std::uint32_t rank = 0; rank < shape_.ranks && shape_.layout != JobShape::Layout::OneProcess; ++rank)
      builder_.name_host(rank, none, rank_name(rank));
    return std::move(builder_).finish();
  }

 private:
  static constexpr Nanoseconds usual_load = 300 * microsecond;
  static constexpr Nanoseconds upload_time = 200 * microsecond;
  static constexpr Nanoseconds kernel_pitch = 60 * microsecond;
  static constexpr Nanoseconds launch = 15 * microsecond;
  static constexpr Nanoseconds pause = 50 * microsecond;

  std::uint32_t process() const { return shape_.layout == JobShape::Layout::OneProcess ? 0 : rank_; }

  void host(EventKind kind, const std::string& name, Interval time) {
    builder_.add({.start = time.start,
                  .end = time.end,
                  .place = {process(), rank_},
                  .name = builder_.intern(name),
                  .kind = kind},
                 kind == EventKind::Range ? 0 : ++calls_);
  }

  void issue(Nanoseconds time, Event work, std::uint32_t stream = 7) {
    host(EventKind::Call, is_copy(work.kind) ? "cudaMemcpyAsync" : "cudaLaunchKernel",
         {time + microsecond, time + 7 * microsecond});
    work.place = {process(), none, shape_.layout == JobShape::Layout::SharedGpu ? 0 : rank_, stream};
    builder_.add(work, calls_);
  }

  Event kernel(const std::string& name, Interval time) {
    return {.start = time.start, .end = time.end, .name = builder_.intern(name), .kind = EventKind::Kernel};
  }

  Nanoseconds jitter(Nanoseconds most) { return static_cast<Nanoseconds>(random_() % most); }

  void add_iteration(Nanoseconds start, Nanoseconds end) {
    Nanoseconds now = start + usual_load + (rank_ == shape_.late ? delay : jitter(100 * microsecond));
    host(EventKind::Range, "step", {start, end + pause - 1});
    Nanoseconds gpu = now + launch;
    issue(now, {.start = gpu,
                .end = gpu + upload_time - microsecond,
                .bytes = 10'000'000,
                .kind = EventKind::Upload,
                .source = MemoryKind::Pinned,
                .target = MemoryKind::Device});
    gpu += upload_time;
    for (int i = 0; i < shape_.kernels; ++i, gpu += kernel_pitch) {
      now += launch;
      host(EventKind::Range, i % 2 == 0 ? "even" : "odd", {now, now + 10 * microsecond});
      issue(now, kernel("layer_" + std::to_string(i % 12),
                        {gpu, gpu + kernel_pitch - microsecond - jitter(9 * microsecond)}));
    }
    Event reduce = kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", {gpu, end});
    reduce.bytes = reduced;
    reduce.group = builder_.intern(shape_.group);
    reduce.group_size = shape_.ranks;
    issue(now + launch, reduce);
    if (shape_.overlaps) issue(now + 2 * launch, kernel("beside", {end - moving / 2, end - moving / 4}), 9);
    host(EventKind::Sync, "cudaDeviceSynchronize", {now + 3 * launch, end + 5 * microsecond});
  }

  JobShape shape_;
  std::mt19937 random_;
  TraceBuilder builder_;
  std::uint32_t rank_ = 0;
  std::uint32_t calls_ = 0;
};

/// As if the trace had been imported.
inline Session session_of_program(const Trace& trace) {
  return {.sweeps = {{.name = "job",
                      .source = Source::Imported,
                      .device = {.name = unnamed_gpu},
                      .planned_runs = 1,
                      .runs = {run_of_trace("job", trace)}}}};
}

}  // namespace copyscope
