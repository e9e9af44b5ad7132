// Writes the trace of a made-up program, call by call, on a simple GPU that starts work as soon as it can.
#pragma once

#include "profiling/trace/builder.h"

namespace copyscope {

class MadeProgram {
 public:
  static constexpr std::uint32_t legacy = 7;

  MadeProgram() { builder_.order_stream({.stream = legacy}, StreamOrder::Legacy); }

  Nanoseconds now() const { return now_; }
  void pause(Nanoseconds time) { now_ += time; }
  /// Later calls are made by this thread.
  void switch_to(std::uint32_t thread) { thread_ = thread; }
  /// The tracer works for this long, from now on, within whatever call comes next.
  void trace_for(Nanoseconds time) {
    builder_.add({.start = now_,
                  .end = now_ + time,
                  .place = {.thread = thread_},
                  .name = builder_.intern("tracing"),
                  .kind = EventKind::Overhead},
                 0);
  }
  /// A call that issues nothing and waits for nothing.
  void call(const char* name, Nanoseconds time = 2 * microsecond) { add_call(name, now_ + time); }
  void kernel(const char* name, Nanoseconds time, std::uint32_t stream = legacy) {
    add_work({.name = builder_.intern(name), .kind = EventKind::Kernel}, time, stream);
    add_call("cudaLaunchKernel", now_ + launch_time);
  }
  /// When work that is launched now would start in a stream, at the earliest.
  Nanoseconds ready_in(std::uint32_t stream) {
    return std::max(now_ + launch_time + 2 * microsecond, streams_[stream] + microsecond);
  }
  /// A communication kernel, which starts as soon as its stream lets it. `kernel` gives its end, its bytes
  /// and its group's size.
  void collective(Event kernel, const char* name, const std::string& group, std::uint32_t stream) {
    kernel.start = ready_in(stream);
    streams_[stream] = kernel.end;
    kernel.name = builder_.intern(name);
    kernel.group = builder_.intern(group);
    kernel.kind = EventKind::Kernel;
    kernel.place = {.device = 0, .stream = stream};
    builder_.add(kernel, calls_ + 1);
    add_call("cudaLaunchKernel", now_ + launch_time);
  }
  /// Makes a stream wait for all that another has been given, by a call that does not say what it waits for.
  void wait_in(std::uint32_t stream, std::uint32_t other) {
    streams_[stream] = std::max(streams_[stream], streams_[other]);
    call("cudaStreamWaitEvent");
  }
  /// A call of a thread that only looks on, at any time.
  void look_on(Nanoseconds time) {
    constexpr std::uint32_t watchdog = 99;
    builder_.add({.start = time,
                  .end = time + microsecond,
                  .place = {.thread = watchdog},
                  .name = builder_.intern("cudaEventQuery")},
                 0);
  }
  TraceBuilder& builder() { return builder_; }
  /// At 50 GB/s from pinned memory, and 10 from pageable. `name` says whether the call waits.
  void copy(EventKind direction, Bytes bytes, MemoryKind memory, const char* name = "cudaMemcpy",
            std::uint32_t stream = legacy) {
    const bool up = direction == EventKind::Upload;
    const Nanoseconds end = add_work({.bytes = bytes,
                                      .kind = direction,
                                      .source = up ? memory : MemoryKind::Device,
                                      .target = up ? MemoryKind::Device : memory},
                                     microsecond + bytes / (memory == MemoryKind::Pinned ? 50 : 10), stream);
    add_call(name, !traits_of(name).is_async || memory == MemoryKind::Pageable ? end + launch_time
                                                                               : now_ + launch_time);
  }
  /// `extra` is what it takes after the GPU is done.
  void sync(const char* name = "cudaDeviceSynchronize", Nanoseconds extra = 0) {
    Nanoseconds end = now_;
    for (const auto& [stream, free] : streams_) end = std::max(end, free);
    add_call(name, end + launch_time + extra);
  }
  /// Keeps a stream busy with something that no trace shows.
  void hidden(const char* name, Nanoseconds time) {
    streams_[legacy] = std::max(streams_[legacy], now_) + time;
    call(name);
  }
  void migrate(EventKind direction, Interval time) {
    constexpr Nanoseconds pages = 16;
    for (Nanoseconds page = 0; page < pages; ++page) {
      builder_.add({.start = time.start + page * time.length() / pages,
                    .end = time.start + (page + 1) * time.length() / pages,
                    .bytes = 64 * kibibyte,
                    .place = {.device = 0},
                    .kind = direction,
                    .source = MemoryKind::Managed,
                    .target = MemoryKind::Managed},
                   0);
    }
  }
  /// Of the last call.
  void detail(Detail key, std::int64_t value) { builder_.add_detail(0, calls_, key, value); }
  void site(const std::string& name) { builder_.add_site(0, calls_, builder_.intern(name)); }
  void range(const std::string& name, Nanoseconds start) {
    builder_.add({.start = start,
                  .end = now_,
                  .place = {.thread = thread_},
                  .name = builder_.intern(name),
                  .kind = EventKind::Range},
                 0);
  }
  void make_blocking(std::uint32_t stream) {
    builder_.order_stream({.stream = stream}, StreamOrder::Blocking);
    blocking_.push_back(stream);
  }

  Trace finish() && {
    builder_.cover(0, now_);
    return std::move(builder_).finish();
  }

 private:
  static constexpr Nanoseconds launch_time = 4 * microsecond;

  void add_call(const char* name, Nanoseconds end) {
    builder_.add({.start = now_,
                  .end = end,
                  .place = {.thread = thread_},
                  .name = builder_.intern(name),
                  .kind = call_kind(name)},
                 ++calls_);
    now_ = end + microsecond;
  }

  Nanoseconds add_work(Event work, Nanoseconds time, std::uint32_t stream) {
    Nanoseconds& engine = engines_[is_transfer(work.kind) ? work.kind : EventKind::Kernel];
    work.start = std::max({now_ + launch_time + 2 * microsecond, streams_[stream] + microsecond, engine});
    for (const std::uint32_t other : blocking_) {
      if (stream == legacy || stream == other)
        work.start = std::max(work.start, streams_[stream == legacy ? other : legacy]);
    }
    work.end = engine = streams_[stream] = work.start + time;
    work.place = {.device = 0, .stream = stream};
    builder_.add(work, calls_ + 1);
    return work.end;
  }

  TraceBuilder builder_;
  Nanoseconds now_ = 0;
  std::uint32_t thread_ = 1;
  std::uint32_t calls_ = 0;
  std::map<std::uint32_t, Nanoseconds> streams_;
  std::map<EventKind, Nanoseconds> engines_;
  std::vector<std::uint32_t> blocking_;
};

/// CUDA's start-up of 200 ms, `body` so many times, and a last wait.
template <class Body>
Trace made_loop(int iterations, const Body& body) {
  MadeProgram program;
  program.call("cudaMalloc", 200 * millisecond);
  for (int i = 0; i < iterations; ++i) body(program, i);
  program.sync();
  return std::move(program).finish();
}

}  // namespace copyscope
