#include "profiling/structure/walks.h"

namespace copyscope {

class DeviceWalk {
 public:
  DeviceWalk(const Trace& trace, const WalkSlots& slots, EndIndex& ends, Dependencies& graph)
      : trace_(trace),
        events_(trace.columns()),
        slots_(slots),
        ends_(ends),
        graph_(graph),
        latest_(slots.count, none) {}

  void pass(EventId work) {
    const WalkSlots::OfPlace& place = slots_.places[events_.place[work]];
    const Wait wait = find_wait(work, place);
    graph_.kind_[work] = static_cast<std::uint8_t>(wait.reason);
    graph_.blocker_.set(work, wait.blocker);
    if (is_transfer(events_.kind[work]) && place.stream != none) {
      const EventId opposite = latest_[place.engines + 1 - engine_of(work)];
      if (opposite != none && events_.end[opposite] > events_.start[work] + clock_slack &&
          slots_.places[events_.place[opposite]].stream != none)
        graph_.directions_overlap_ = true;
    }
    // Communication leaves nearly all of the GPU to other kernels.
    const std::uint32_t engine = trace_.is_communication(work) ? none : place.engines + engine_of(work);
    for (const std::uint32_t slot : {place.stream, place.holds_up, engine}) {
      if (slot != none) latest_[slot] = ends_later(events_, latest_[slot], work);
    }
  }

 private:
  /// Work that starts this soon after it could was not kept waiting by its engine.
  static constexpr Nanoseconds prompt_start = 5 * microsecond;

  /// 0 for uploads, 1 for downloads and 2 for the rest.
  std::uint32_t engine_of(EventId work) const {
    return is_transfer(events_.kind[work]) ? static_cast<std::uint32_t>(events_.kind[work]) : 2;
  }

  Wait find_wait(EventId work, const WalkSlots::OfPlace& place) {
    const Nanoseconds start = events_.start[work];
    // Of work with no call, all that is known is that it was ready when it started.
    Nanoseconds ready = issue_time(trace_, work).value_or(start - prompt_start);
    Wait wait;
    const auto consider = [&](WaitReason reason, EventId blocker) {
      if (blocker == none || blocker == work || events_.end[blocker] <= ready) return;
      wait = {reason, blocker};
      ready = events_.end[blocker];
    };
    if (place.stream != none) consider(WaitReason::Stream, latest_[place.stream]);
    for (const Edge& edge : graph_.events_awaited_by(work)) consider(WaitReason::Event, edge.second);
    if (place.held_by != none) consider(WaitReason::DefaultStream, latest_[place.held_by]);
    if (start - ready > prompt_start && !trace_.is_communication(work))
      consider(WaitReason::Engine, latest_[place.engines + engine_of(work)]);
    if (start - ready <= prompt_reaction || events_.call[work] == none) return wait;

    const EventId cause = ends_.just_ended(events_.call[work], start, prompt_reaction);
    const bool shares_copy_engine = cause != none && is_transfer(events_.kind[work]) &&
                                    cause == latest_[place.engines + 1 - engine_of(work)];
    // The driver staging a pageable copy is reason enough for its delay.
    if (shares_copy_engine && !trace_.is_pageable(work)) graph_.directions_take_turns_ = true;
    consider(shares_copy_engine ? WaitReason::Engine : WaitReason::Guessed, cause);
    return wait;
  }

  const Trace& trace_;
  const EventColumns& events_;
  const WalkSlots& slots_;
  EndIndex& ends_;
  Dependencies& graph_;
  std::vector<EventId> latest_;  ///< For each slot.
};

void walk_device(const Trace& trace, const WalkSlots& slots, EndIndex& ends, Dependencies& graph,
                 const Task& task) {
  DeviceWalk walk(trace, slots, ends, graph);
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    if (is_gpu_work(trace.columns().kind[id])) walk.pass(id);
  }
}

}  // namespace copyscope
