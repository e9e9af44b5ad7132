// The trace gives each start and end, and the dependency graph gives what had to come first. A short time
// between the two is kept as a delay of that one call or piece of work. A long one is hidden work, which
// stays in its stream whatever an edit does to the waits.
#include <algorithm>
#include <utility>

#include "engine/prediction/replay/lowering.h"

namespace copyscope {
namespace {

/// The load of work that ran beside other work. The measured times already hold what each lost to the other.
constexpr double slows_nothing = 1e-5;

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
    if (engines >= 2) take_out_duplex(all);
    take_out_sharing(all);
    note_engine_order(all);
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
    std::map<std::pair<int, Engine>, ReplayWork*> latest;
    for (ReplayWork* work : all) {
      if (work->communicates) continue;
      ReplayWork*& before = latest[{device_of(*work), work->engine()}];
      const Interval time = time_of(*work);
      const Nanoseconds shared = before == nullptr ? 0 : time_of(*before).end - time.start;
      if (shared > 0 && (work->load < 1 || time_of(*before).end >= time.end)) {
        work->load = slows_nothing;
      } else if (work->load == 1) {
        // Of two that began together, the one that was issued first has the engine.
        if (shared > 0 && time_of(*before).start == time.start && work->id < before->id) {
          before->load = slows_nothing;
        } else if (shared > 0) {
          work->duration = std::max(0.0, work->duration - static_cast<double>(shared));
        }
        before = work;
      }
    }
  }

  /// Notes which work came before each on its engine, with the copy engines that the player will have.
  void note_engine_order(const std::vector<ReplayWork*>& all) {
    const bool has_one_copy_engine = replay_.profile.device.copy_engines < 2;
    std::map<std::pair<int, Engine>, EventId> latest;
    on_engine_before_.assign(replay_.work_ids, none);
    for (const ReplayWork* work : all) {
      if (work->communicates) continue;
      const Engine engine = has_one_copy_engine && is_transfer(work->kind) ? Engine::Upload : work->engine();
      EventId& before = latest.try_emplace({device_of(*work), engine}, none).first->second;
      on_engine_before_[work->id] = before;
      if (end_of(work->event) > end_of(before)) before = work->event;
    }
  }

  /// The work whose engine it waited for, or `none`. The player brings that wait about by itself. Were it
  /// kept as a delay too, the work would reach the engine late, and other work could overtake it.
  EventId engine_holder(const ReplayWork& work, Nanoseconds ready) const {
    // Work that follows other work this closely was queued behind it, however short its wait was.
    constexpr Nanoseconds back_to_back = microsecond;
    const EventId before = on_engine_before_[work.id];
    const Nanoseconds since = events_.start[work.event] - end_of(before);
    if (end_of(before) > ready && since >= 0 && since < back_to_back && work.load == 1) return before;
    // Work of another process, or a narrow kernel, does not hold an engine in the replay. Nor does a copy in
    // the other direction, if each has its own.
    const Wait wait = graph_.wait_of(work.event);
    if (wait.reason != WaitReason::Engine || replay_.trace->place(wait.blocker).process != replay_.process ||
        events_.start[work.event] - end_of(wait.blocker) >= prompt_reaction)
      return none;
    const bool is_opposite = is_transfer(work.kind) && events_.kind[wait.blocker] != work.kind;
    return is_opposite && replay_.profile.device.copy_engines >= 2 ? none : wait.blocker;
  }

  /// What the profile says that the driver spends on a pageable copy before the GPU has it.
  double staging_of(const ReplayWork& work) const {
    if (work.memory != MemoryKind::Pageable || work.bytes <= replay_.link(work).largest_unblocked) return 0;
    const LinkProfile& link = replay_.link(work);
    return std::max(0.0, link.pageable_call.at(work.bytes) - link.pageable.at(work.bytes) - latency_.start);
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
    const Nanoseconds in_order =
        std::max({issued, before, wait.reason == WaitReason::Engine ? issued : end_of(wait.blocker)});
    const EventId holder = engine_holder(work, in_order);
    const bool waited_for_engine = holder != none;
    const Nanoseconds ready = std::max(in_order, end_of(holder));
    // A pageable copy may still have been staged when its engine came free.
    if (waited_for_engine && is_transfer(work.kind) && work.memory != MemoryKind::Pageable) {
      // A delay that its launch or its own stream could explain says nothing of the engine.
      constexpr double with_noise = 1.1;
      const bool explained = static_cast<double>(start - issued) < with_noise * latency_.start ||
                             (stream.last_engine != work.engine() &&
                              static_cast<double>(start - before) < with_noise * latency_.handoff);
      if (!explained) engine_gaps_.push_back(std::max<Nanoseconds>(0, start - ready));
    }

    Nanoseconds latest = start;
    if (start - ready > longest_latency) {
      const auto usual = static_cast<Nanoseconds>(latency_.start);
      if (blame_opaque_call(work.stream, start - usual)) {
        latest = ready + usual;
      } else if (work.memory != MemoryKind::Pageable) {
        // Before a pageable copy such a delay is the driver's staging. Before other work it is hidden work.
        latest = ready + usual;
        work.hidden = static_cast<double>(start - latest);
      }
    }
    opaque_ = nullptr;
    const auto delay = [&](Nanoseconds since, double usual) {
      const auto slack = static_cast<double>(std::max<Nanoseconds>(0, latest - since));
      if (since == ready) return slack;
      return std::min(slack, usual + (since == in_order ? staging_of(work) : 0));
    };
    work.launch = delay(issued, latency_.start);
    const double gap_on_engine = is_transfer(work.kind) ? latency_.copy_gap : latency_.kernel_gap;
    work.gap = delay(before, stream.last_engine == work.engine() ? gap_on_engine : latency_.handoff);
    if (ready != issued && ready != before && !waited_for_engine) work.lag = delay(ready, 0);
    if (before > start && work.load < 1 && !work.communicates)
      work.duration = std::max(0.0, work.duration - static_cast<double>(before - start));
    stream = {work.event, work.engine()};
  }

  /// CUPTI visits all the nodes in each launch of a graph. With no tracer, that launch takes no longer than a
  /// kernel's. A whole graph's recorded start falls within the visit, and is too early by about half of the
  /// rest of the call.
  void note_traced_graph(ReplayCall& call) const {
    if (call.work.empty() || call.waits() || replay_.profile.tracing == TracingProfile()) return;
    const bool is_whole = replay_.trace->text(events_.name[call.work.front().event]) == whole_graph;
    call.tracer_inside = call.lead;
    call.tracer_in_graph = is_whole ? std::clamp(call.tail, 0.0, call.work.front().duration) / 2 : 0;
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
    if (traits.kind == CallKind::GraphLaunch) note_traced_graph(call);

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
  std::vector<EventId> on_engine_before_;  ///< For each WorkId.
  std::vector<Nanoseconds> engine_gaps_;
  ReplayCall* opaque_ = nullptr;
  bool pool_may_shrink_ = false;
};

}  // namespace

void find_delays(Replay& replay, const Dependencies& graph) {
  DelayFinder(replay, graph).run();
}

}  // namespace copyscope
