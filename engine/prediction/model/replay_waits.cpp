// The trace gives each start and end, and CUDA's rules give what had to come first. What is left between the
// two is kept as a delay of that one piece of work or call, so an unchanged replay keeps the trace's times.
#include <algorithm>
#include <unordered_map>

#include "engine/prediction/model/replay_calls.h"
#include "profiling/base/statistics.h"

namespace copyscope {
namespace {

/// The host's and the device's clocks, and times that are rounded to microseconds, may disagree by this.
constexpr Nanoseconds clock_slack = 3 * microsecond;
/// Work that starts this soon after other work ends was waiting for it, and a longer delay has some cause.
constexpr Nanoseconds prompt = 20 * microsecond;

class WaitInferrer {
 public:
  explicit WaitInferrer(Replay& replay)
      : replay_(replay),
        trace_(*replay.trace),
        events_(trace_.columns()),
        latency_(replay.profile.latency),
        streams_(replay.streams.size()),
        last_stream_(replay.threads.size(), -1) {
    for (std::size_t i = 0; i < replay.stream_places.size(); ++i)
      stream_numbers_[{.process = replay.stream_places[i].process,
                       .stream = replay.stream_places[i].stream}] = static_cast<int>(i);
  }

  void run(const Task& task) {
    std::vector<ReplayWork*> all;
    for (ReplayCall& call : replay_.calls) {
      for (ReplayWork& work : call.work) all.push_back(&work);
    }
    std::ranges::sort(all, {}, &ReplayWork::event);
    take_out_duplex(all);
    take_out_sharing(all);
    for (const ReplayWork* work : all) by_end_.emplace_back(events_.end[work->event], work->event);
    std::ranges::sort(by_end_);
    for (std::size_t i = 0; i < replay_.calls.size(); ++i) {
      task.reach(i, replay_.calls.size());
      follow(replay_.calls[i]);
    }
    if (directions_overlap_)
      replay_.profile.device.copy_engines = std::max(2, replay_.profile.device.copy_engines);
    if (directions_take_turns_) replay_.profile.device.copy_engines = 1;
    if (!engine_gaps_.empty())
      replay_.profile.latency.engine_gap = static_cast<double>(summarize(engine_gaps_).median);
    mark_closing_waits();
  }

 private:
  struct StreamState {
    std::vector<EventId> issued;
    Engine last_engine = Engine::None;
    std::vector<EventId> awaits;  ///< For its next work.
  };
  struct Seen {
    EventId engine_before = none;
    bool issued = false;
  };

  Nanoseconds end_of(EventId work) const { return work == none ? -second : events_.end[work]; }
  EventId later(EventId a, EventId b) const { return end_of(b) > end_of(a) ? b : a; }
  EventId last_in(int stream) const {
    return streams_[stream].issued.empty() ? none : streams_[stream].issued.back();
  }
  int device_of(int stream) const { return replay_.streams[stream].device; }

  /// The simulator slows each direction while the other is busy, so that must not be in the durations too.
  void take_out_duplex(const std::vector<ReplayWork*>& all) {
    std::map<std::pair<int, Engine>, IntervalSet> busy;
    for (const ReplayWork* work : all) {
      if (is_transfer(work->kind))
        busy[{device_of(work->stream), work->engine()}].add(
            {events_.start[work->event], events_.end[work->event]});
    }
    std::map<std::pair<int, Engine>, TimeFilter> clocks;
    for (const auto& [key, time] : busy) clocks.emplace(key, TimeFilter(time));
    for (ReplayWork* work : all) {
      const bool up = work->kind == EventKind::Upload;
      const auto other = clocks.find({device_of(work->stream), up ? Engine::Download : Engine::Upload});
      if (!is_transfer(work->kind) || other == clocks.end()) continue;
      const Nanoseconds shared =
          other->second.read({events_.start[work->event], events_.end[work->event]}).length();
      directions_overlap_ = directions_overlap_ || shared > 0;
      work->duration -= static_cast<double>(shared) * (1 - replay_.profile.duplex_speed(up, work->bytes));
    }
  }

  /// Work that ran beside other work on its engine keeps its time, and may do so again. Work that only began
  /// while the last was ending is taken to have begun after it.
  void take_out_sharing(const std::vector<ReplayWork*>& all) {
    std::map<std::pair<int, Engine>, EventId> latest;
    for (ReplayWork* work : all) {
      const Engine engine =
          work->engine() == Engine::Download && !directions_overlap_ ? Engine::Upload : work->engine();
      EventId& before = latest.try_emplace({device_of(work->stream), engine}, none).first->second;
      const auto shared = static_cast<double>(end_of(before) - events_.start[work->event]);
      if (before != none && shared > 0 && (work->load < 1 || end_of(before) >= events_.end[work->event])) {
        work->load = least_load;
      } else if (work->load == 1) {
        work->duration = std::max(0.0, work->duration - std::max(0.0, shared));
      }
      seen_[work->event].engine_before = work->load == 1 ? before : none;
      if (work->load == 1) before = later(before, work->event);
    }
  }

  /// The issued work that ended last by `time`, if that was just before it.
  EventId just_ended(Nanoseconds time, Nanoseconds within = prompt) const {
    const auto after = std::ranges::upper_bound(by_end_, std::pair(time, none));
    if (after == by_end_.begin()) return none;
    const auto& [end, work] = *std::prev(after);
    return time - end < within && seen_.at(work).issued ? work : none;
  }

  EventId last_before(int stream) const {
    EventId last = last_in(stream);
    for (int other = 0;
         replay_.streams[stream].kind != StreamKind::NonBlocking && other < std::ssize(streams_); ++other) {
      if (replay_.streams[stream].waits_for(replay_.streams[other])) last = later(last, last_in(other));
    }
    return last;
  }

  void issue(ReplayWork& work, Nanoseconds issued) {
    StreamState& stream = streams_[work.stream];
    const Nanoseconds start = events_.start[work.event];
    const Nanoseconds before = end_of(last_in(work.stream));
    Nanoseconds ready = std::max(issued, end_of(last_before(work.stream)));
    for (const EventId awaited : std::exchange(stream.awaits, {})) {
      if (awaited == none || end_of(awaited) > start + clock_slack) continue;
      work.after.push_back(awaited);
      ready = std::max(ready, end_of(awaited));
    }
    Seen& seen = seen_[work.event];
    const Nanoseconds engine_free = end_of(seen.engine_before);
    const bool waited_for_engine = engine_free > ready && start - engine_free < prompt;
    if (waited_for_engine) {
      // A delay that its launch or its own stream could explain says nothing of the engine.
      const bool explained = static_cast<double>(start - issued) < 1.1 * latency_.start ||
                             (stream.last_engine != work.engine() &&
                              static_cast<double>(start - before) < 1.1 * latency_.handoff);
      if (is_transfer(work.kind) && !explained)
        engine_gaps_.push_back(std::max<Nanoseconds>(0, start - engine_free));
      directions_take_turns_ =
          directions_take_turns_ ||
          (is_transfer(work.kind) && events_.kind[seen.engine_before] != work.kind && start - ready > prompt);
      ready = engine_free;
    } else if (const EventId cause = start - ready > prompt ? just_ended(start) : none; cause != none) {
      work.after.push_back(cause);
      ready = end_of(cause);
    }
    const auto delay = [&](Nanoseconds since, double usual) {
      const auto slack = static_cast<double>(std::max<Nanoseconds>(0, start - since));
      return since == ready ? slack : std::min(slack, usual);
    };
    work.launch = delay(issued, latency_.start);
    work.gap = delay(before, stream.last_engine == work.engine() ? latency_.kernel_gap : latency_.handoff);
    if (ready != issued && ready != before && !waited_for_engine) work.lag = delay(ready, 0);
    if (before > start && work.load < 1)
      work.duration = std::max(0.0, work.duration - static_cast<double>(before - start));
    seen.issued = true;
    stream.issued.push_back(work.event);
    stream.last_engine = work.engine();
  }

  /// Whether it lasted until its copy was done or, from pageable memory, staged.
  bool waits_for_own(const ReplayCall& call, std::string_view name) const {
    if (call.work.empty()) return false;
    const ReplayWork& work = call.work.front();
    if (work.memory == MemoryKind::Pageable && work.bytes > 64 * kibibyte)
      return static_cast<double>(call.time.end - events_.start[work.event]) > work.duration / 2;
    const bool blocking = is_copy(work.kind) && (name.find("Async") == std::string_view::npos ||
                                                 work.memory == MemoryKind::Pageable);
    return blocking ? call.time.end + clock_slack / 3 >= end_of(work.event)
                    : call.time.end >= end_of(work.event) && call.time.end - end_of(work.event) < prompt &&
                          call.time.length() > prompt;
  }

  int stream_named_by(const ReplayCall& call) const {
    const Place& place = trace_.place(call.event);
    const auto found = stream_numbers_.find({.process = place.process, .stream = place.stream});
    return found == stream_numbers_.end() ? -1 : found->second;
  }

  /// Sets its wait, and returns the last work that this covers.
  EventId choose_wait(ReplayCall& call, std::string_view name) {
    using Wait = ReplayCall::Wait;
    const auto has = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
    const bool syncs = events_.kind[call.event] == EventKind::Sync;
    const bool frees = (has("Free") && !has("Async")) || has("Unregister");
    const int named = stream_named_by(call);
    call.stream = named >= 0 ? named : last_stream_[call.thread];
    EventId last = none;
    if (const auto record = trace_.detail(call.event, Detail::Awaits); record && syncs) {
      call.wait = Wait::Work;
      last = recorded_[static_cast<EventId>(*record)].work;
    } else if (call.stream >= 0 && syncs && has("Stream")) {
      call.wait = Wait::Stream;
      last = last_before(call.stream);
    } else if (call.stream >= 0 && (frees || (syncs && !has("Event")))) {
      call.wait = Wait::Device;
      for (int other = 0; other < std::ssize(streams_); ++other) {
        if (device_of(other) == device_of(call.stream)) last = later(last, last_in(other));
      }
    }
    const bool waits_for_more = syncs && end_of(last) < call.time.start && call.time.length() > 5 * prompt;
    if (call.wait == Wait::Nothing || waits_for_more || end_of(last) > call.time.end + clock_slack) {
      // A launch waits too, once its stream's queue is full.
      constexpr std::size_t long_queue = 200;
      const std::vector<EventId>* queue =
          call.work.empty() ? nullptr : &streams_[call.work.front().stream].issued;
      const bool queue_full = queue != nullptr && queue->size() > long_queue &&
                              end_of((*queue)[queue->size() - long_queue]) > call.time.end;
      last = syncs                                       ? just_ended(call.time.end, call.time.length())
             : queue_full && call.time.length() > prompt ? just_ended(call.time.end)
                                                         : none;
      call.wait = end_of(last) > call.time.start ? Wait::Work : Wait::Nothing;
    }
    call.stream = std::max(0, call.stream);
    call.awaited = last;
    return last;
  }

  void follow_events(const ReplayCall& call) {
    const int stream = stream_named_by(call);
    if (stream < 0 || events_.kind[call.event] != EventKind::Call ||
        !trace_.detail(call.event, Detail::CudaEvent))
      return;
    if (const auto record = trace_.detail(call.event, Detail::Awaits)) {
      streams_[stream].awaits.push_back(recorded_[static_cast<EventId>(*record)].work);
      return;
    }
    EventId last = last_in(stream);
    for (const EventId awaited : streams_[stream].awaits) last = later(last, awaited);
    recorded_[call.event].work = last;
  }

  void follow(ReplayCall& call) {
    const auto length = static_cast<double>(call.time.length());
    EventId awaited = none;
    if (call.event != none) {
      const std::string& name = trace_.text(events_.name[call.event]);
      follow_events(call);
      if (waits_for_own(call, name)) {
        call.wait = ReplayCall::Wait::OwnWork;
        awaited = call.work.front().event;
      } else {
        awaited = choose_wait(call, name);
      }
    }
    const bool waits = call.wait != ReplayCall::Wait::Nothing;
    call.lead = !waits ? length
                : call.work.empty()
                    ? 0
                    : std::min(length, latency_.copy_call + replay_.profile.tracing.copy_call);
    if (!call.work.empty())
      call.lead = std::clamp(static_cast<double>(events_.start[call.work.front().event] - call.time.start),
                             0.0, call.lead);
    const Nanoseconds issued = call.time.start + static_cast<Nanoseconds>(call.lead);
    call.tail = static_cast<double>(call.time.end - (waits ? std::max(issued, end_of(awaited)) : issued));
    for (ReplayWork& work : call.work) issue(work, issued);
    if (!call.work.empty()) last_stream_[call.thread] = call.work.front().stream;
  }

  void mark_closing_waits() {
    std::vector<Interval> times{replay_.stretch};
    for (const EventId id : replay_.ranges) times.push_back({events_.start[id], events_.end[id]});
    std::vector<ReplayCall*> waits;
    for (ReplayCall& call : replay_.calls) {
      const bool syncs = call.event != none && events_.kind[call.event] == EventKind::Sync;
      if (syncs || call.wait == ReplayCall::Wait::OwnWork) waits.push_back(&call);
    }
    for (const Interval& time : times) {
      const auto after = std::ranges::lower_bound(waits, time.end, {},
                                                  [](const ReplayCall* call) { return call->time.start; });
      if (after != waits.begin()) (*std::prev(after))->closing = true;
    }
  }

  /// A missing entry is `none`.
  struct Recorded {
    EventId work = none;
  };

  Replay& replay_;
  const Trace& trace_;
  const EventColumns& events_;
  LatencyProfile latency_;
  std::vector<StreamState> streams_;
  std::vector<int> last_stream_;  ///< For each thread.
  std::map<Place, int> stream_numbers_;
  std::unordered_map<EventId, Seen> seen_;
  std::unordered_map<EventId, Recorded> recorded_;  ///< The work that a call's CUDA event stands for.
  std::vector<std::pair<Nanoseconds, EventId>> by_end_;
  std::vector<Nanoseconds> engine_gaps_;
  bool directions_overlap_ = false;
  bool directions_take_turns_ = false;
};

}  // namespace

void infer_waits(Replay& replay, const Task& task) {
  WaitInferrer(replay).run(task);
}

}  // namespace copyscope
