#include <algorithm>
#include <unordered_map>

#include "profiling/base/intervals.h"
#include "profiling/base/sort_rows.h"
#include "profiling/structure/walks.h"

namespace copyscope {

class HostWalk {
 public:
  HostWalk(const Trace& trace, const WalkSlots& slots, EndIndex& ends, Dependencies& graph)
      : trace_(trace),
        events_(trace.columns()),
        slots_(slots),
        ends_(ends),
        graph_(graph),
        latest_(slots.count, none),
        last_call_(slots.count, none),
        tracing_(slots.count),
        awaits_(slots.count) {
    for (const EventId work : graph.earlier_work_) issue(work);
  }

  void pass(EventId call) {
    const WalkSlots::OfPlace& place = place_of(call);
    note_polling(call, place);
    if (place.stream != none && events_.kind[call] == EventKind::Call) follow_event(call, place.stream);
    const CallWait wait = waits_for_own_work(call) ? CallWait{HostWait::OwnWork, graph_.first_work(call)}
                                                   : checked(call, stated_wait(call, place));
    graph_.kind_[call] = static_cast<std::uint8_t>(wait.kind);
    graph_.blocker_.set(call, wait.last);
    for (EventId work = graph_.first_work(call); work != none; work = graph_.next_work(work)) {
      issue(work);
      latest_[place.thread] = work;
    }
    last_call_[place.thread] = call;
  }

  /// The recorder's stretches before one call lie end to end, and count as one.
  void note_overhead(EventId id) {
    const std::uint32_t thread = place_of(id).thread;
    if (thread == none || trace_.text(events_.name[id]) == evidence_window ||
        trace_.text(events_.name[id]) == untimed_graph)
      return;
    Interval& latest = tracing_[thread];
    if (events_.start[id] > latest.end + clock_slack) latest.start = events_.start[id];
    latest.end = std::max(latest.end, events_.end[id]);
  }

  void finish() { sort_rows(graph_.event_edges_); }

 private:
  const WalkSlots::OfPlace& place_of(EventId id) const { return slots_.places[events_.place[id]]; }
  Nanoseconds end_of(EventId work) const { return work == none ? -second : events_.end[work]; }

  void issue(EventId work) {
    const WalkSlots::OfPlace& place = place_of(work);
    for (const EventId awaited : awaits_[place.stream]) graph_.event_edges_.emplace_back(work, awaited);
    awaits_[place.stream].clear();
    for (const std::uint32_t slot : {place.stream, place.device, place.holds_up}) {
      if (slot != none) latest_[slot] = ends_later(events_, latest_[slot], work);
    }
  }

  /// The last of a stream's work, and of what it has been made to wait for since.
  EventId last_in(std::uint32_t stream) const {
    EventId last = latest_[stream];
    for (const EventId awaited : awaits_[stream]) last = ends_later(events_, last, awaited);
    return last;
  }

  EventId recorded_by(std::int64_t call) const {
    const auto found = recorded_.find(static_cast<EventId>(call));
    return found == recorded_.end() ? none : found->second;
  }

  void follow_event(EventId call, std::uint32_t stream) {
    if (!trace_.detail(call, Detail::CudaEvent)) return;
    if (const auto record = trace_.detail(call, Detail::Awaits)) {
      if (const EventId work = recorded_by(*record); work != none) awaits_[stream].push_back(work);
    } else {
      recorded_[call] = last_in(stream);
    }
  }

  /// A long pause that ends just as the last of the thread's work does was a wait for that work.
  void note_polling(EventId call, const WalkSlots::OfPlace& place) {
    const EventId before = last_call_[place.thread];
    const EventId work = latest_[place.thread];
    if (before == none || work == none || events_.kind[call] == EventKind::Sync) return;
    // The recorder waits for the GPU before it compares an upload, and that is no wait of the program's.
    if (const Interval tracing = tracing_[place.thread];
        tracing.start <= events_.end[work] && events_.end[work] <= tracing.end)
      return;
    const Nanoseconds reaction = events_.start[call] - events_.end[work];
    if (events_.end[work] - events_.end[before] > 10 * prompt_reaction && reaction >= -clock_slack &&
        reaction < prompt_reaction)
      graph_.polls_.emplace_back(call, work);
  }

  /// Whether it lasted until its work was done or, from pageable memory, staged.
  bool waits_for_own_work(EventId call) const {
    // CUDA stages a pageable upload up to this size at once, and returns.
    constexpr Bytes staged_at_once = 64 * kibibyte;
    const EventId work = graph_.first_work(call);
    // A graph's first nodes may well end while its launch is still handing over the others.
    if (work == none || trace_.traits(call).kind == CallKind::GraphLaunch) return false;
    const Nanoseconds end = events_.end[call];
    const bool pageable = is_transfer(events_.kind[work]) && trace_.is_pageable(work);
    if (pageable && events_.bytes[work] > staged_at_once)
      return 2 * (end - events_.start[work]) > events_.end[work] - events_.start[work];
    if (is_copy(events_.kind[work]) && (pageable || !trace_.traits(call).is_async))
      return end + clock_slack / 3 >= events_.end[work];
    return end >= events_.end[work] && end - events_.end[work] < prompt_reaction &&
           end - events_.start[call] > prompt_reaction;
  }

  /// What CUDA's rules say. A call that names no stream or device is taken to mean the one that its thread
  /// used last.
  CallWait stated_wait(EventId call, const WalkSlots::OfPlace& place) const {
    const CallTraits& traits = trace_.traits(call);
    const bool syncs = events_.kind[call] == EventKind::Sync;
    if (!syncs && !traits.waits_for_device()) return {};
    if (const auto record = syncs ? trace_.detail(call, Detail::Awaits) : std::nullopt)
      return {HostWait::Work, recorded_by(*record)};
    const bool names_stream = place.stream != none && place.device != none;
    // A stream that never has work is on no known device. It holds only its waits for events.
    if (traits.kind == CallKind::SyncStream && place.stream != none && !names_stream &&
        trace_.stream_order(trace_.place(call)) == StreamOrder::NonBlocking) {
      const EventId awaited = last_in(place.stream);
      return {awaited == none ? HostWait::Stream : HostWait::Work, awaited};
    }
    if (traits.kind == CallKind::SyncEvent || (!names_stream && latest_[place.thread] == none)) return {};
    const WalkSlots::OfPlace& meant = names_stream ? place : place_of(latest_[place.thread]);
    if (traits.kind != CallKind::SyncStream) return {HostWait::Device, latest_[meant.device]};
    const EventId own = latest_[meant.stream];
    const EventId last = ends_later(events_, own, meant.held_by == none ? none : latest_[meant.held_by]);
    // A stream whose last command is a wait for an event ends with that event's work.
    const EventId awaited = last_in(meant.stream);
    return end_of(awaited) > end_of(last) ? CallWait{HostWait::Work, awaited}
                                          : CallWait{HostWait::Stream, last};
  }

  /// The stated wait if the times bear it out, and otherwise the work that ended just as the call did.
  CallWait checked(EventId call, const CallWait& stated) {
    const Nanoseconds start = events_.start[call];
    const Nanoseconds end = events_.end[call];
    const bool syncs = events_.kind[call] == EventKind::Sync;
    const bool is_possible = stated.last != none && end_of(stated.last) <= end + clock_slack;
    // A graph's nodes may run in streams of the driver's own, which a wait for the launch's stream covers.
    const EventId issued = latest_[place_of(call).thread];
    const bool follows_graph = issued != none && events_.call[issued] != none && end_of(issued) > start &&
                               end_of(issued) <= end + clock_slack &&
                               trace_.traits(events_.call[issued]).kind == CallKind::GraphLaunch;
    const bool waits_for_more =
        syncs && end_of(stated.last) < start && (follows_graph || end - start > 5 * prompt_reaction);
    if (!waits_for_more && (is_possible || (stated.kind == HostWait::Stream && stated.last == none)))
      return is_possible ? stated : CallWait();
    EventId last = none;
    if (syncs) {
      last = ends_.just_ended(call, end + clock_slack, end - start + clock_slack);
    } else if (end - start > prompt_reaction && has_long_queue(call)) {
      last = ends_.just_ended(call, end, prompt_reaction);
    }
    if (end_of(last) > start) return {HostWait::Work, last};
    return is_possible ? stated : CallWait();
  }

  /// A launch waits too, once the queue of its stream is full. CUDA documents no length for it, so this asks
  /// whether the work started long after the call, and other work was still ending meanwhile.
  bool has_long_queue(EventId call) const {
    constexpr EventId events_in_a_long_queue = 200;
    const EventId work = graph_.first_work(call);
    return work != none && work > events_in_a_long_queue &&
           events_.start[work - events_in_a_long_queue] > events_.end[call];
  }

  const Trace& trace_;
  const EventColumns& events_;
  const WalkSlots& slots_;
  EndIndex& ends_;
  Dependencies& graph_;
  // For each slot.
  std::vector<EventId> latest_;  ///< Of the work that has been issued so far.
  std::vector<EventId> last_call_;
  std::vector<Interval> tracing_;                  ///< A thread's latest overhead.
  std::vector<std::vector<EventId>> awaits_;       ///< For a stream's next work.
  std::unordered_map<EventId, EventId> recorded_;  ///< The work that a call's CUDA event stands for.
};

void walk_host(const Trace& trace, const WalkSlots& slots, EndIndex& ends, Dependencies& graph,
               const Task& task) {
  HostWalk walk(trace, slots, ends, graph);
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    if (is_call(trace.columns().kind[id]) && !graph.is_nested(id)) walk.pass(id);
    if (trace.columns().kind[id] == EventKind::Overhead) walk.note_overhead(id);
  }
  walk.finish();
}

}  // namespace copyscope
