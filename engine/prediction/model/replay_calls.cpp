#include "engine/prediction/model/replay_calls.h"

#include <algorithm>
#include <numeric>

#include "profiling/analysis/ranges.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// Migrations, in order of start, and the faults among them.
class FaultIndex {
 public:
  void add(const Event& migration) {
    migrations_.push_back({migration.start, migration.end, migration.bytes});
  }

  Faults within(Interval time) const {
    const auto first = std::ranges::lower_bound(migrations_, time.start, {}, &Migration::start);
    Faults faults;
    auto each = first;
    for (; each != migrations_.end() && each->start < time.end; ++each) {
      faults.bytes += std::max<Bytes>(0, each->bytes);
      faults.time = static_cast<double>(std::min(each->end, time.end) - first->start);
    }
    // A prefetch moves whole blocks of 2 MiB.
    return faults.bytes < (each - first) * mebibyte ? faults : Faults{};
  }

 private:
  struct Migration {
    Nanoseconds start, end;
    Bytes bytes;
  };
  std::vector<Migration> migrations_;
};

class CallGatherer {
 public:
  explicit CallGatherer(Replay& replay) : replay_(replay), trace_(*replay.trace), events_(trace_.columns()) {}

  void run(std::string_view range) {
    const TimeFilter filter = choose_stretch(range);
    const EventId first = trace_.started_before(replay_.stretch.start);
    const EventId end = trace_.started_before(replay_.stretch.end + 1);
    for (EventId id = first; id < end; ++id) {
      if (is_transfer(events_.kind[id]) && trace_.place(id).stream == none)
        faults_.at(static_cast<std::size_t>(events_.kind[id])).add(trace_.event(id));
    }
    thread_of({.process = none});
    replay_.calls.push_back({.time = {replay_.stretch.start, replay_.stretch.start}, .in_scope = false});
    std::vector<std::size_t> call_of(end - first, none);
    for (EventId id = first; id < end; ++id) {
      if (events_.kind[id] == EventKind::Overhead) note_overhead(id);
      if (is_call(events_.kind[id])) call_of[id - first] = add_call(id, filter);
    }
    for (EventId id = first; id < trace_.size(); ++id) {
      if (!is_gpu_work(events_.kind[id]) || trace_.place(id).stream == none) continue;
      const EventId call = events_.call[id];
      const bool known = call >= first && call < end;
      if (known || id < end) add_work(id, known ? call_of[call - first] : none);
    }
  }

 private:
  struct ThreadState {
    std::size_t last = none;
    Nanoseconds tracer = 0;
  };

  TimeFilter choose_stretch(std::string_view range) {
    const IntervalSet time = range.empty() ? IntervalSet() : time_in_range(trace_, range);
    const TimeFilter filter = range.empty() ? TimeFilter() : TimeFilter(time);
    Interval& stretch = replay_.stretch = {0, trace_.length()};
    // A wait for the device, and work in the legacy stream, each look at every stream.
    const auto most = static_cast<EventId>(
        std::clamp<std::size_t>(40'000'000 / (1 + trace_.tables().places.size()), 100, 300'000));
    if (trace_.size() > most) {
      if (!time.intervals().empty()) stretch = time.reach();
      const EventId first = trace_.started_before(stretch.start);
      const EventId end = trace_.started_before(stretch.end);
      if (const EventId middle = std::midpoint(first, end); end - first > most) {
        stretch = {events_.start[middle - most / 2], events_.start[middle + most / 2 - 1]};
        replay_.sampled = true;
      }
    }
    for (EventId id = 0; !range.empty() && id < trace_.size(); ++id) {
      const Interval own{events_.start[id], events_.end[id]};
      if (events_.kind[id] == EventKind::Range && own.start <= stretch.end && own.end >= stretch.start &&
          filter.read(own).length() == own.length() &&
          names_range(trim(range), trace_.text(events_.name[id])))
        replay_.ranges.push_back(id);
    }
    return filter;
  }

  int thread_of(const Place& place) {
    const Place key{place.process, place.thread};
    const auto [entry, added] = thread_numbers_.try_emplace(key, replay_.threads.size());
    if (added) {
      replay_.threads.push_back(key);
      threads_.emplace_back();
    }
    return entry->second;
  }

  int stream_of(const Place& place) {
    const auto [entry, added] = stream_numbers_.try_emplace(place, replay_.streams.size());
    if (!added) return entry->second;
    const StreamOrder order = trace_.stream_order(place).value_or(StreamOrder::NonBlocking);
    // Processes that call their GPU by one number may each have their own.
    const Place device{.process = place.process, .device = place.device};
    replay_.streams.push_back(
        {.kind = order == StreamOrder::Legacy     ? StreamKind::Legacy
                 : order == StreamOrder::Blocking ? StreamKind::Blocking
                                                  : StreamKind::NonBlocking,
         .device = device_numbers_.try_emplace(device, device_numbers_.size()).first->second});
    replay_.stream_places.push_back(place);
    last_owner_.push_back(0);
    return entry->second;
  }

  void note_overhead(EventId id) {
    ThreadState& thread = threads_[thread_of(trace_.place(id))];
    if (thread.last == none || !trace_.text(events_.name[id]).starts_with("tracing")) return;
    ReplayCall& last = replay_.calls[thread.last];
    if (events_.start[id] >= last.time.end) {
      thread.tracer += events_.end[id] - events_.start[id];
    } else {
      last.tracer_inside += static_cast<double>(events_.end[id] - events_.start[id]);
    }
  }

  /// A thread that was silent while another made several calls is taken to have waited for that one.
  std::size_t handed_over_by(const ReplayCall& call, std::size_t own_last) {
    constexpr std::size_t several = 3;
    constexpr Nanoseconds long_silence = 50 * microsecond;
    const std::vector<std::size_t>& earlier = calls_of_process_[replay_.threads[call.thread].process];
    if (earlier.empty() || replay_.calls[earlier.back()].time.end > call.time.start) return none;
    if (own_last == none) return earlier.back();
    const Nanoseconds since = replay_.calls[own_last].time.end;
    return earlier.size() >= several &&
                   replay_.calls[earlier[earlier.size() - several]].time.start >= since &&
                   call.time.start - since > long_silence
               ? earlier.back()
               : none;
  }

  /// Returns its number or, if it lies within another, that one's.
  std::size_t add_call(EventId id, const TimeFilter& filter) {
    ReplayCall call{
        .event = id, .time = {events_.start[id], events_.end[id]}, .thread = thread_of(trace_.place(id))};
    ThreadState& thread = threads_[call.thread];
    if (thread.last != none && call.time.start < replay_.calls[thread.last].time.end &&
        call.time.end <= replay_.calls[thread.last].time.end)
      return thread.last;
    call.follows = handed_over_by(call, thread.last);
    const std::size_t before = call.follows != none ? call.follows : thread.last != none ? thread.last : 0;
    const Nanoseconds since = replay_.calls[before].time.end;
    call.time.start = std::max(call.time.start, since);
    call.tracer = static_cast<double>(std::min(std::exchange(thread.tracer, 0), call.time.start - since));
    call.think = static_cast<double>(call.time.start - since) - call.tracer;
    call.faults = faults_[1].within({since, call.time.start});
    call.in_scope = filter.admits({call.time.start, call.time.start});
    thread.last = replay_.calls.size();
    calls_of_process_[replay_.threads[call.thread].process].push_back(thread.last);
    replay_.calls.push_back(std::move(call));
    return thread.last;
  }

  /// Work whose call is unknown goes with the work before it in its stream.
  void add_work(EventId id, std::size_t call) {
    const Event event = trace_.event(id);
    const int stream = stream_of(event.place);
    if (call != none) last_owner_[stream] = call;
    replay_.last_work_end = std::max(replay_.last_work_end, event.end);
    replay_.calls[last_owner_[stream]].work.push_back(
        {.event = id,
         .kind = event.kind,
         .memory = event.kind == EventKind::Upload     ? event.source
                   : event.kind == EventKind::Download ? event.target
                                                       : MemoryKind::Unknown,
         .bytes = event.bytes,
         .stream = stream,
         .duration = static_cast<double>(event.duration()),
         .load = event.threads == 0 ? 1 : std::max(least_load, event.threads / threads_that_fill),
         .faults = event.kind == EventKind::Kernel ? faults_[0].within({event.start, event.end}) : Faults{}});
  }

  Replay& replay_;
  const Trace& trace_;
  const EventColumns& events_;
  std::array<FaultIndex, 2> faults_;  ///< Up and down.
  std::map<Place, int> thread_numbers_;
  std::map<Place, int> stream_numbers_;
  std::map<Place, int> device_numbers_;
  std::map<std::uint32_t, std::vector<std::size_t>> calls_of_process_;
  std::vector<ThreadState> threads_;
  std::vector<std::size_t> last_owner_;  ///< For each stream.
};

}  // namespace

void gather_calls(Replay& replay, std::string_view range) {
  CallGatherer(replay).run(range);
}

}  // namespace copyscope
