// The trace gives each start and end, and the dependency graph gives what had to come first. A short time
// between the two is kept as a delay of that one call or piece of work. A long one is hidden work, which
// stays in its stream whatever an edit does to the waits.
#include <algorithm>
#include <utility>

#include "engine/prediction/replay/lowering.h"

namespace copyscope {
namespace {

class DelayFinder {
 public:
  DelayFinder(Replay& replay, const Dependencies& graph)
      : replay_(replay),
        graph_(graph),
        events_(replay.trace->columns()),
        latency_(replay.profile.latency),
        streams_(replay.streams.size()) {}

  void run() {
    int& engines = replay_.profile.device.copy_engines;
    if (graph_.directions_overlap()) {
      engines = std::max(2, engines);
    } else if (graph_.directions_take_turns()) {
      engines = 1;
    }
    std::vector<ReplayWork*> all;
    for (ReplayCall& call : replay_.calls) {
      for (ReplayWork& work : call.work) all.push_back(&work);
    }
    std::ranges::sort(all, {}, &ReplayWork::event);
    if (graph_.directions_overlap()) take_out_duplex(all);
    take_out_sharing(all);
    for (ReplayCall& call : replay_.calls) follow(call);
    if (!engine_gaps_.empty())
      replay_.profile.latency.engine_gap = static_cast<double>(summarize(engine_gaps_).median);
  }

 private:
  struct StreamState {
    EventId last = none;
    Engine last_engine = Engine::None;
  };

  Nanoseconds end_of(EventId work) const { return work == none ? -second : events_.end[work]; }
  Interval time_of(const ReplayWork& work) const {
    return {events_.start[work.event], events_.end[work.event]};
  }
  int device_of(const ReplayWork& work) const { return replay_.streams[work.stream].device; }

  /// The player slows each direction while the other is busy, so that must not be in the durations too.
  void take_out_duplex(const std::vector<ReplayWork*>& all) const {
    std::map<std::pair<int, Engine>, IntervalSet> busy;
    for (const ReplayWork* work : all) {
      if (is_transfer(work->kind)) busy[{device_of(*work), work->engine()}].add(time_of(*work));
    }
    std::map<std::pair<int, Engine>, TimeFilter> clocks;
    for (const auto& [key, time] : busy) clocks.emplace(key, TimeFilter(time));
    for (ReplayWork* work : all) {
      const bool up = work->kind == EventKind::Upload;
      const auto other = clocks.find({device_of(*work), up ? Engine::Download : Engine::Upload});
      if (!is_transfer(work->kind) || other == clocks.end()) continue;
      const Nanoseconds shared = other->second.read(time_of(*work)).length();
      work->duration -= static_cast<double>(shared) * (1 - replay_.profile.duplex_speed(up, work->bytes));
    }
  }

  /// Work that ran beside other work on its engine keeps its time, and may do so again. Work that only began
  /// while the last was ending is taken to have begun after it.
  void take_out_sharing(const std::vector<ReplayWork*>& all) const {
    std::map<std::pair<int, Engine>, EventId> latest;
    for (ReplayWork* work : all) {
      if (work->communicates) continue;
      EventId& before = latest.try_emplace({device_of(*work), work->engine()}, none).first->second;
      const auto shared = static_cast<double>(end_of(before) - events_.start[work->event]);
      if (before != none && shared > 0 && (work->load < 1 || end_of(before) >= events_.end[work->event])) {
        work->load = least_load;
      } else if (work->load == 1) {
        work->duration = std::max(0.0, work->duration - std::max(0.0, shared));
        before = work->event;
      }
    }
  }

  /// A graph that was traced without its work, or a host function, keeps a stream busy from its call until
  /// `until`. Returns whether the last call that gave the GPU anything was such a one.
  bool blame_opaque_call(int stream, Nanoseconds until) {
    if (opaque_ == nullptr) return false;
    opaque_->wait.stream = stream;
    opaque_->hidden_work = static_cast<double>(
        std::max<Nanoseconds>(0, until - std::max(opaque_->time.end, end_of(streams_[stream].last))));
    opaque_ = nullptr;
    return true;
  }

  void issue(ReplayWork& work, Nanoseconds issued) {
    StreamState& stream = streams_[work.stream];
    const Nanoseconds start = events_.start[work.event];
    const Nanoseconds before = end_of(stream.last);
    const Wait wait = graph_.wait_of(work.event);
    // Work of another process, or a narrow kernel, does not hold an engine in the replay.
    const bool waited_for_engine = wait.reason == WaitReason::Engine &&
                                   start - end_of(wait.blocker) < prompt_reaction &&
                                   replay_.trace->place(wait.blocker).process == replay_.process;
    const bool is_replayed = wait.reason != WaitReason::Engine || waited_for_engine;
    const Nanoseconds ready = std::max({issued, before, is_replayed ? end_of(wait.blocker) : issued});
    if (waited_for_engine && is_transfer(work.kind)) {
      // A delay that its launch or its own stream could explain says nothing of the engine.
      const bool explained = static_cast<double>(start - issued) < 1.1 * latency_.start ||
                             (stream.last_engine != work.engine() &&
                              static_cast<double>(start - before) < 1.1 * latency_.handoff);
      if (!explained) engine_gaps_.push_back(std::max<Nanoseconds>(0, start - ready));
    }

    Nanoseconds latest = start;
    if (start - ready > longest_latency) {
      const auto usual = static_cast<Nanoseconds>(latency_.start);
      if (blame_opaque_call(work.stream, start - usual)) {
        latest = ready + usual;
      } else if (work.memory != MemoryKind::Pageable) {
        // For a pageable copy, it is the driver's staging.
        latest = ready + usual;
        work.hidden = static_cast<double>(start - latest);
      }
    }
    opaque_ = nullptr;
    const auto delay = [&](Nanoseconds since, double usual) {
      const auto slack = static_cast<double>(std::max<Nanoseconds>(0, latest - since));
      return since == ready ? slack : std::min(slack, usual);
    };
    work.launch = delay(issued, latency_.start);
    work.gap = delay(before, stream.last_engine == work.engine() ? latency_.kernel_gap : latency_.handoff);
    if (ready != issued && ready != before && !waited_for_engine) work.lag = delay(ready, 0);
    if (before > start && work.load < 1 && !work.communicates)
      work.duration = std::max(0.0, work.duration - static_cast<double>(before - start));
    stream = {work.event, work.engine()};
  }

  void follow(ReplayCall& call) {
    if (call.event == none) {
      for (ReplayWork& work : call.work) issue(work, call.time.start);
      return;
    }
    const CallTraits traits = replay_.traits(call);
    const auto length = static_cast<double>(call.time.length());
    call.lead = length;
    if (call.waits())
      call.lead =
          call.work.empty()
              ? 0
              : std::min(length, latency_.copy_call + replay_.profile.tracing.copy_call + call.tracer_inside);
    if (!call.work.empty())
      call.lead = std::clamp(static_cast<double>(events_.start[call.work.front().event] - call.time.start),
                             0.0, call.lead);
    const Nanoseconds issued = call.time.start + static_cast<Nanoseconds>(call.lead);
    const Nanoseconds awaited = call.waits() ? end_of(graph_.host_wait_of(call.event).last) : issued;
    call.tail = static_cast<double>(call.time.end - std::max(issued, awaited));
    for (ReplayWork& work : call.work) issue(work, issued);

    if (call.work.empty() && opaque_ == nullptr &&
        (traits.kind == CallKind::GraphLaunch || traits.kind == CallKind::HostFunction))
      opaque_ = &call;
    if (traits.kind == CallKind::Free && traits.allocator == Allocator::Pool) pool_may_shrink_ = true;
    if (!replay_.is_sync(call)) return;
    // A pool gives its memory back within the next sync, which is the host's time and no work.
    const bool is_pool = std::exchange(pool_may_shrink_, false) && opaque_ == nullptr;
    if (const double unexplained = call.tail - call.tracer_inside - latency_.wake;
        unexplained > longest_latency && !is_pool) {
      call.tail -= unexplained;
      if (call.wait.kind == HostWait::Work) call.wait.kind = HostWait::Stream;
      if (!blame_opaque_call(call.wait.stream, call.time.end - static_cast<Nanoseconds>(call.tail)))
        call.hidden_work = unexplained;
    }
    opaque_ = nullptr;
  }

  Replay& replay_;
  const Dependencies& graph_;
  const EventColumns& events_;
  LatencyProfile latency_;
  std::vector<StreamState> streams_;
  std::vector<Nanoseconds> engine_gaps_;
  ReplayCall* opaque_ = nullptr;
  bool pool_may_shrink_ = false;
};

}  // namespace

void find_delays(Replay& replay, const Dependencies& graph) {
  DelayFinder(replay, graph).run();
}

}  // namespace copyscope
