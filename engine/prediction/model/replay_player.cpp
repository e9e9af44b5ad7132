// The host's half of a replay. The device's half is the simulator's.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/prediction/model/replay.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

class Player {
 public:
  Player(const Replay& replay, bool with_trace)
      : replay_(replay),
        trace_(*replay.trace),
        with_trace_(with_trace),
        threads_(replay.threads.size()),
        times_(replay.calls.size(), {0, -1}),
        last_end_(static_cast<double>(replay.stretch.start)),
        gpu_(replay.profile, replay.streams, static_cast<int>(1 / least_load),
             [this](const Work& work, double start, double end) {
               last_end_ = std::max(last_end_, end);
               if (with_trace_) draw_work(work, {std::llround(start), std::llround(end)});
             }) {
    for (std::size_t i = 0; i < replay.calls.size(); ++i) threads_[replay.calls[i].thread].calls.push_back(i);
    for (Thread& thread : threads_) thread.now = last_end_;
  }

  Playback run(const Task& task) && {
    for (std::size_t steps = 1;; ++steps) {
      task.reach(steps, 8 * replay_.calls.size() + steps);
      Thread* earliest = nullptr;
      for (Thread& thread : threads_) {
        if (is_ready(thread) && (earliest == nullptr || thread.now < earliest->now)) earliest = &thread;
      }
      const double next = gpu_.next_time();
      if (earliest == nullptr && std::isinf(next)) break;
      earliest == nullptr || next < earliest->now ? gpu_.step() : advance(*earliest);
    }
    const double time = counted_time();
    return {time, times_, with_trace_ ? draw_host() : Trace()};
  }

 private:
  enum class Phase { Think, Issue, Return };
  struct Thread {
    std::vector<std::size_t> calls;
    std::size_t next = 0;
    Phase phase = Phase::Think;
    double now = 0;
    double issued = 0;
    std::vector<Milestone> awaited;
  };

  bool is_ready(Thread& thread) {
    if (thread.next == thread.calls.size()) return false;
    if (const std::size_t other = replay_.calls[thread.calls[thread.next]].follows;
        thread.phase == Phase::Think && other != none) {
      if (times_[other].end < 0) return false;
      thread.now = std::max(thread.now, static_cast<double>(times_[other].end));
    }
    for (; !thread.awaited.empty(); thread.awaited.pop_back()) {
      if (!gpu_.reached(thread.awaited.back())) return false;
      thread.now = std::max(thread.now, gpu_.now());
    }
    return true;
  }

  void advance(Thread& thread) {
    const std::size_t index = thread.calls[thread.next];
    const ReplayCall& call = replay_.calls[index];
    if (thread.phase == Phase::Think) {
      thread.now += call.think + (call.removed ? 0 : call.tracer);
      times_[index].start = std::llround(thread.now);
      thread.now += call.removed ? 0 : call.lead;
      thread.phase = Phase::Issue;
    } else if (thread.phase == Phase::Issue) {
      thread.issued = thread.now;
      if (!call.removed) issue(thread, index);
      thread.phase = Phase::Return;
    } else {
      thread.now = std::max(thread.issued, thread.now + (call.removed ? 0 : call.tail));
      times_[index].end = std::llround(thread.now);
      last_end_ = std::max(last_end_, thread.now);
      thread.phase = Phase::Think;
      ++thread.next;
    }
  }

  void add_milestone(EventId work, std::vector<Milestone>& list) const {
    if (const auto found = milestones_.find(work); found != milestones_.end()) list.push_back(found->second);
  }

  void issue(Thread& thread, std::size_t index) {
    using Wait = ReplayCall::Wait;
    const ReplayCall& call = replay_.calls[index];
    for (const ReplayWork& own : call.work) {
      Work work{.engine = own.engine(),
                .duration = own.duration,
                .load = own.load,
                .earliest = thread.now + own.launch,
                .gap = own.gap,
                .lag = own.lag,
                .correlation = static_cast<std::uint32_t>(index + 1)};
      for (const EventId before : own.after) add_milestone(before, work.after);
      work.event.bytes = own.bytes;
      work.event.chunk = static_cast<std::uint32_t>(&own - call.work.data());  // For draw_work.
      gpu_.submit(own.stream, std::move(work));
      milestones_[own.event] = gpu_.end_of(own.stream);
      if (call.wait == Wait::OwnWork && thread.awaited.empty()) thread.awaited = {gpu_.end_of(own.stream)};
    }
    if (call.wait == Wait::Stream) thread.awaited = gpu_.all_before(call.stream);
    if (call.wait == Wait::Work) add_milestone(call.awaited, thread.awaited);
    for (int stream = 0; call.wait == Wait::Device && stream < std::ssize(replay_.streams); ++stream) {
      if (replay_.streams[stream].device == replay_.streams[call.stream].device)
        thread.awaited.push_back(gpu_.end_of(stream));
    }
  }

  /// Where a moment of the trace now lies, for a thread: as long after the call before it, of any thread of
  /// its process, and between its own calls as it was.
  Nanoseconds moved(Nanoseconds time, const Place& place) const {
    time = std::clamp(time, replay_.stretch.start, replay_.stretch.end);
    const auto start_of = [this](std::size_t call) { return replay_.calls[call].time.start; };
    auto before = static_cast<std::size_t>(
        std::ranges::upper_bound(replay_.calls, time, {},
                                 [](const ReplayCall& call) { return call.time.start; }) -
        replay_.calls.begin());
    while (before > 1 && replay_.threads[replay_.calls[before - 1].thread].process != place.process) --before;
    before = std::max<std::size_t>(1, before) - 1;
    const Interval was = replay_.calls[before].time;
    Nanoseconds now = time < was.end ? std::min(times_[before].end, times_[before].start + time - was.start)
                                     : times_[before].end + time - was.end;
    const auto thread = std::ranges::find(replay_.threads, Place{place.process, place.thread});
    if (thread == replay_.threads.end()) return now;
    const std::vector<std::size_t>& own = threads_[thread - replay_.threads.begin()].calls;
    const auto next = std::ranges::lower_bound(own, time, {}, start_of);
    if (next != own.begin() && replay_.calls[*std::prev(next)].time.end <= time)
      now = std::max(now, times_[*std::prev(next)].end);
    return next == own.end() ? now : std::min(now, times_[*next].start);
  }

  Interval moved(EventId id) const {
    const Nanoseconds start = moved(trace_.columns().start[id], trace_.place(id));
    return {start, std::max(start, moved(trace_.columns().end[id], trace_.place(id)))};
  }

  Nanoseconds moved_end() const {
    Nanoseconds was = replay_.stretch.start;
    for (const ReplayCall& call : replay_.calls) was = std::max(was, call.time.end);
    return std::llround(last_end_) + replay_.stretch.end - std::max(was, replay_.last_work_end);
  }

  double counted_time() const {
    if (replay_.ranges.empty()) return static_cast<double>(moved_end() - replay_.stretch.start);
    std::vector<Interval> all;
    all.reserve(replay_.ranges.size());
    for (const EventId id : replay_.ranges) all.push_back(moved(id));
    std::ranges::sort(all, {}, &Interval::start);
    IntervalSet time;
    for (const Interval& each : all) time.add(each);
    return static_cast<double>(time.length());
  }

  void draw(Event event, Interval time, std::uint32_t correlation) {
    event.start = time.start;
    event.end = time.end;
    event.name = builder_.intern(trace_.text(event.name));
    event.step = builder_.intern(trace_.text(event.step));
    builder_.add(event, correlation);
  }

  void draw_faults(const Faults& faults, EventKind kind, Place device, Nanoseconds start) {
    if (faults.bytes == 0) return;
    device.stream = none;
    draw({.bytes = faults.bytes,
          .place = device,
          .kind = kind,
          .source = MemoryKind::Managed,
          .target = MemoryKind::Managed},
         {start, start + std::llround(faults.time)}, 0);
  }

  void draw_work(const Work& work, Interval time) {
    const ReplayWork& own = replay_.calls[work.correlation - 1].work[work.event.chunk];
    Event event = own.event == none ? Event{.source = MemoryKind::Managed, .target = MemoryKind::Managed}
                                    : trace_.event(own.event);
    event.place = replay_.stream_places[own.stream];
    event.kind = own.kind;
    event.bytes = own.bytes;
    if (is_transfer(own.kind)) (own.kind == EventKind::Upload ? event.source : event.target) = own.memory;
    draw(event, time, work.correlation);
    draw_faults(own.faults, EventKind::Upload, event.place, time.start);
  }

  Trace draw_host() {
    for (std::size_t i = 1; i < replay_.calls.size(); ++i) {
      const ReplayCall& call = replay_.calls[i];
      if (call.removed) continue;
      draw(trace_.event(call.event), times_[i], static_cast<std::uint32_t>(i + 1));
      if (!replay_.streams.empty())
        draw_faults(call.faults, EventKind::Download, replay_.stream_places[call.stream],
                    times_[i].start - std::llround(call.think));
    }
    for (EventId id = 0; id < trace_.started_before(replay_.stretch.end); ++id) {
      const EventKind kind = trace_.columns().kind[id];
      if ((kind == EventKind::Range || kind == EventKind::HostWork) &&
          trace_.columns().end[id] > replay_.stretch.start) {
        if (const Interval time = moved(id); time.length() > 0) draw(trace_.event(id), time, 0);
      }
    }
    const TraceTables& tables = trace_.tables();
    for (const auto& [device, name] : tables.device_names) builder_.name_device(device, name);
    for (const auto& [place, name] : tables.stream_names) builder_.name_stream(place, name);
    for (const auto& [place, order] : tables.stream_orders) builder_.order_stream(place, order);
    for (const auto& [place, name] : tables.host_names) builder_.name_host(place.process, place.thread, name);
    builder_.cover(0, moved_end());
    return std::move(builder_).finish();
  }

  const Replay& replay_;
  const Trace& trace_;
  bool with_trace_;
  std::vector<Thread> threads_;
  std::vector<Interval> times_;  ///< Of each call. It ends at -1 until it has returned.
  std::unordered_map<EventId, Milestone> milestones_;
  double last_end_;
  GpuModel gpu_;
  TraceBuilder builder_;
};

}  // namespace

Playback play(const Replay& replay, bool with_trace, const Task& task) {
  return Player(replay, with_trace).run(task);
}

}  // namespace copyscope
