#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/prediction/replay/lowering.h"

namespace copyscope {
namespace {

/// Migrations in one direction, in order of start. Each is billed once.
class FaultLedger {
 public:
  void add(Interval time, Bytes bytes) { migrations_.push_back({time, std::max<Bytes>(0, bytes)}); }

  Faults take(Interval time) {
    auto each = std::ranges::lower_bound(migrations_, time.start, {},
                                         [](const Migration& one) { return one.time.start; });
    Faults faults;
    Bytes count = 0;
    Nanoseconds first = 0;
    for (; each != migrations_.end() && each->time.start < time.end; ++each) {
      if (each->bytes == 0) continue;
      if (count++ == 0) first = each->time.start;
      faults.bytes += std::exchange(each->bytes, 0);
      faults.time = static_cast<double>(std::min(each->time.end, time.end) - first);
    }
    // A prefetch moves whole blocks of 2 MiB.
    return faults.bytes < count * mebibyte ? faults : Faults{};
  }

 private:
  struct Migration {
    Interval time;
    Bytes bytes = 0;
  };

  std::vector<Migration> migrations_;
};

class CallGatherer {
 public:
  CallGatherer(Replay& replay, const Structure& structure, const ReplayRequest& request)
      : replay_(replay),
        request_(request),
        process_(*request.process),
        trace_(structure.trace()),
        events_(trace_.columns()),
        graph_(structure.dependencies()),
        scope_(structure.scope()) {}

  void run() {
    const Interval stretch = replay_.stretch;
    const std::size_t first = process_.calls_before(trace_, stretch.start);
    const std::size_t end = process_.calls_before(trace_, stretch.end);
    note_other_events(std::max(stretch.end, end == 0 ? 0 : process_.work_done[end - 1]));
    replay_.calls.reserve(end - first + 2);
    replay_.calls.push_back({.time = {stretch.start, stretch.start}});
    if (stretch.start == 0) add_earlier_work();
    plan_marks();
    for (std::size_t i = first; i < end; ++i) {
      add_marks_until(events_.start[process_.calls[i]]);
      add_call(process_.calls[i]);
    }
    add_marks_until(stretch.end);
    // What a rank did before its trace begins is unknown, so it must not hold the others up until then.
    for (ReplayCall& call : replay_.calls) {
      if (call.time.start > replay_.traced.start) break;
      call.pause = call.tracer = 0;
    }
    const auto last_wait =
        std::ranges::find_if(replay_.calls.rbegin(), replay_.calls.rend(), [this](const ReplayCall& call) {
          return replay_.is_sync(call) || call.wait.kind == HostWait::OwnWork;
        });
    if (end == process_.calls.size() && last_wait != replay_.calls.rend()) last_wait->closing = true;
    replay_.threads = static_cast<int>(threads_.size()) + 1;
  }

 private:
  struct ThreadState {
    int number = 0;
    std::uint32_t last = none;
    std::vector<Interval> tracer{};  ///< The tracer's own times, in order.
    std::size_t tracer_passed = 0;
  };

  struct Mark {
    Nanoseconds time = 0;
    std::uint32_t window = none;
    bool closes = false;
  };

  ThreadState& thread_of(EventId id) {
    // The first thread has only the marks.
    return threads_.try_emplace(trace_.place(id).thread, ThreadState{static_cast<int>(threads_.size()) + 1})
        .first->second;
  }

  void note_other_events(Nanoseconds until) {
    const EventId end = trace_.started_before(until);
    for (EventId id = trace_.started_before(replay_.stretch.start); id < end; ++id) {
      const EventKind kind = events_.kind[id];
      if ((!is_transfer(kind) && kind != EventKind::Overhead) || trace_.place(id).process != replay_.process)
        continue;
      const Interval time{events_.start[id], events_.end[id]};
      if (kind == EventKind::Overhead) {
        if (is_tracers(trace_.text(events_.name[id]))) thread_of(id).tracer.push_back(time);
      } else if (trace_.place(id).stream == none) {
        (kind == EventKind::Upload ? faults_up_[trace_.place(id).device] : faults_down_)
            .add(time, events_.bytes[id]);
      }
    }
  }

  void add_earlier_work() {
    // A trace with no calls at all is too long to replay, and says too little.
    constexpr std::size_t most = 100'000;
    if (graph_.earlier_work().size() > most) return;
    for (const EventId work : graph_.earlier_work()) {
      if (trace_.place(work).process == replay_.process) add_work(work, replay_.calls.front());
    }
    if (scope_.is_whole()) replay_.calls.front().stage = outside_loops;
  }

  /// Each window of the scope is marked at both ends, so that its time can be read off the played calls.
  void plan_marks() {
    const std::vector<Interval>& windows = scope_.windows(replay_.process);
    for (auto each = std::ranges::upper_bound(windows, replay_.stretch.start, {}, &Interval::end);
         each != windows.end() && each->start < replay_.stretch.end; ++each) {
      marks_.push_back({std::max(each->start, replay_.stretch.start), replay_.windows, false});
      marks_.push_back({std::min(each->end, replay_.stretch.end), replay_.windows++, true});
    }
    std::ranges::reverse(marks_);
  }

  void add_marks_until(Nanoseconds time) {
    for (; !marks_.empty() && marks_.back().time <= time; marks_.pop_back()) {
      const Mark mark = marks_.back();
      ReplayCall call{.time = {mark.time, mark.time}, .follows = last_ended_by(mark.time)};
      call.pause = static_cast<double>(mark.time - replay_.calls[call.follows].time.end);
      window_ = mark.window;
      place_in_program(call, std::max<Nanoseconds>(0, mark.time - 1));
      if (!mark.closes) call.stage = no_stage;
      if (mark.closes) window_ = none;
      last_mark_ = static_cast<std::uint32_t>(replay_.calls.size());
      replay_.calls.push_back(std::move(call));
    }
  }

  std::uint32_t last_ended_by(Nanoseconds time) const {
    auto last = static_cast<std::uint32_t>(replay_.calls.size() - 1);
    while (last > 0 && replay_.calls[last].time.end > time) --last;
    return last;
  }

  void place_in_program(ReplayCall& call, Nanoseconds time) const {
    call.window = window_;
    if (scope_.is_whole() ? request_.has_stages && time < process_.start_up : window_ == none) return;
    const LoopPosition position = position_in_loops(process_, time);
    call.iteration = position.iteration;
    call.stage = request_.has_stages ? position.loop : outside_loops;
    call.warms_up = call.stage != outside_loops && call.iteration < process_.loops[call.stage].warm_up;
  }

  /// A thread that was silent while another made several calls is taken to have waited for that one.
  std::uint32_t handed_over_by(Nanoseconds start, std::uint32_t own_last) const {
    constexpr std::size_t several = 3;
    constexpr Nanoseconds long_silence = 50 * microsecond;
    const auto latest = static_cast<std::uint32_t>(replay_.calls.size() - 1);
    if (own_last == none || last_mark_ > own_last) return last_ended_by(start);
    return replay_.calls[latest].time.end <= start && latest >= own_last + several &&
                   replay_.calls[latest + 1 - several].time.start >= replay_.calls[own_last].time.end &&
                   start - replay_.calls[own_last].time.end > long_silence
               ? latest
               : none;
  }

  /// A wait by polling becomes a mark that waits, on the call's own thread.
  void add_poll(EventId id, ThreadState& thread) {
    const EventId work = graph_.polled_before(id);
    if (work == none || thread.last == none || id_of(work) == none || last_mark_ > thread.last) return;
    const Nanoseconds from = replay_.calls[thread.last].time.end;
    thread.last = static_cast<std::uint32_t>(replay_.calls.size());
    replay_.calls.push_back({.time = {from, std::min(events_.start[id], events_.end[work])},
                             .thread = thread.number,
                             .window = window_,
                             .wait = {HostWait::Work, 0, id_of(work)}});
  }

  void add_call(EventId id) {
    ThreadState& thread = thread_of(id);
    add_poll(id, thread);
    ReplayCall call{.event = id, .time = {events_.start[id], events_.end[id]}, .thread = thread.number};
    call.follows = handed_over_by(call.time.start, thread.last);
    const Nanoseconds since = replay_.calls[call.follows != none ? call.follows : thread.last].time.end;
    call.time.start = std::clamp(since, call.time.start, call.time.end);
    const auto overlap = [](Interval a, Interval b) {
      return static_cast<double>(common_part(a, b).length());
    };
    for (; thread.tracer_passed < thread.tracer.size() &&
           thread.tracer[thread.tracer_passed].start < call.time.end;
         ++thread.tracer_passed) {
      call.tracer += overlap(thread.tracer[thread.tracer_passed], {since, call.time.start});
      call.tracer_inside += overlap(thread.tracer[thread.tracer_passed], call.time);
    }
    call.pause = static_cast<double>(std::max<Nanoseconds>(0, call.time.start - since));
    call.tracer = std::min(call.tracer, call.pause);
    call.pause -= call.tracer;
    call.faults = faults_down_.take({since, call.time.start});
    place_in_program(call, events_.start[id]);
    call.wait = wait_of(id);
    if (trace_.traits(id).kind == CallKind::WaitEvent && !trace_.detail(id, Detail::CudaEvent))
      after_unknown_wait_ = true;
    for (EventId work = graph_.first_work(id); work != none; work = graph_.next_work(work))
      add_work(work, call);
    thread.last = static_cast<std::uint32_t>(replay_.calls.size());
    replay_.calls.push_back(std::move(call));
  }

  TimedWait wait_of(EventId call) {
    const CallWait wait = graph_.host_wait_of(call);
    Place stream = wait.last == none ? Place() : trace_.place(wait.last);
    if (wait.kind == HostWait::Stream && trace_.place(call).stream != none)
      stream.stream = trace_.place(call).stream;
    if (wait.last != none)
      return {wait.kind, stream_of(stream), wait.kind == HostWait::Work ? id_of(wait.last) : none};
    if (events_.kind[call] != EventKind::Sync) return {};
    // It waited for nothing that the trace shows, but may have for hidden work.
    return {HostWait::Work, replay_.streams.empty()
                                ? stream_of({.process = replay_.process, .device = 0, .stream = 0})
                                : last_stream_};
  }

  int stream_of(const Place& place) {
    const auto [entry, added] =
        stream_numbers_.try_emplace({place.device, place.stream}, replay_.streams.size());
    if (!added) return entry->second;
    const StreamOrder order = trace_.stream_order(place).value_or(StreamOrder::NonBlocking);
    PlanStream stream{.device =
                          device_numbers_.try_emplace(place.device, device_numbers_.size()).first->second};
    if (order != StreamOrder::NonBlocking)
      stream.kind = order == StreamOrder::Legacy ? StreamKind::Legacy : StreamKind::Blocking;
    replay_.streams.push_back(stream);
    replay_.stream_places.push_back(place);
    return entry->second;
  }

  /// `none` for work that this replay has not issued so far.
  WorkId id_of(EventId work) const {
    const auto found = work_ids_.find(work);
    return found == work_ids_.end() ? none : found->second;
  }

  /// Most of PyTorch's traces show that a stream was made to wait, and not for what. A collective then waits
  /// for the work that filled its buffer, and other work for a collective. Each is taken to be the last one
  /// that had ended in time.
  EventId likely_awaited(EventId work) {
    constexpr std::ptrdiff_t most_looked_at = 64;
    const bool communicates = trace_.is_communication(work);
    (communicates ? collectives_ : other_work_).push_back(work);
    if (!std::exchange(after_unknown_wait_, false)) return none;
    const std::vector<EventId>& others = communicates ? other_work_ : collectives_;
    const auto oldest = others.rbegin() + std::min(most_looked_at, std::ssize(others));
    const auto found = std::ranges::find_if(others.rbegin(), oldest, [&](EventId each) {
      return events_.end[each] <= events_.start[work] + clock_slack;
    });
    return found == oldest ? none : *found;
  }

  void add_work(EventId id, ReplayCall& call) {
    const Event event = trace_.event(id);
    last_stream_ = stream_of(event.place);
    ReplayWork work{.event = id,
                    .id = replay_.work_ids++,
                    .kind = event.kind,
                    .bytes = event.bytes,
                    .stream = last_stream_,
                    .duration = static_cast<double>(event.duration()),
                    .load = event.threads == 0 ? 1 : std::max(least_load, event.threads / threads_that_fill)};
    if (is_transfer(event.kind)) work.memory = event.kind == EventKind::Upload ? event.source : event.target;
    if (trace_.is_communication(id)) {
      work.communicates = replay_.communicates = true;
      work.meeting = graph_.collectives().meeting_of(id);
      work.moving = static_cast<double>(graph_.collectives().likely_moving(trace_, id));
    }
    if (event.kind == EventKind::Kernel && !faults_up_.empty())
      work.faults = faults_up_[event.place.device].take({event.start, event.end});
    const auto order_after = [&](EventId before) {
      if (id_of(before) != none && events_.end[before] <= event.start + clock_slack)
        work.after.push_back(id_of(before));
    };
    for (const Edge& edge : graph_.events_awaited_by(id)) order_after(edge.second);
    if (const Wait wait = graph_.wait_of(id); wait.reason == WaitReason::Guessed) order_after(wait.blocker);
    if (const EventId before = likely_awaited(id); before != none) order_after(before);
    work_ids_[id] = work.id;
    call.work.push_back(std::move(work));
  }

  Replay& replay_;
  const ReplayRequest& request_;
  const ProcessStructure& process_;
  const Trace& trace_;
  const EventColumns& events_;
  const Dependencies& graph_;
  const Scope& scope_;
  std::map<std::uint32_t, FaultLedger> faults_up_;  ///< For each device.
  FaultLedger faults_down_;
  std::map<std::uint32_t, ThreadState> threads_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> stream_numbers_;
  std::map<std::uint32_t, int> device_numbers_;
  std::unordered_map<EventId, WorkId> work_ids_;
  std::vector<Mark> marks_;  ///< Those still to come, the next one last.
  std::uint32_t last_mark_ = 0;
  std::uint32_t window_ = none;
  int last_stream_ = 0;
  std::vector<EventId> collectives_;  ///< In order of issue, as `other_work_` is.
  std::vector<EventId> other_work_;
  bool after_unknown_wait_ = false;
};

}  // namespace

void gather_calls(Replay& replay, const Structure& structure, const ReplayRequest& request) {
  CallGatherer(replay, structure, request).run();
}

}  // namespace copyscope
