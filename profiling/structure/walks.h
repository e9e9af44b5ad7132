// The two passes that fill in a trace's Dependencies, and what they share.
#pragma once

#include "profiling/structure/dependencies.h"

namespace copyscope {

/// Numbers for the things whose latest work a walk remembers, so that each step looks at a few of them and
/// not at every stream.
struct WalkSlots {
  struct OfPlace {
    std::uint32_t process = 0;  ///< From 0.
    std::uint32_t thread = none;
    std::uint32_t stream = none;
    std::uint32_t device = none;    ///< As one process sees it.
    std::uint32_t engines = none;   ///< The first of three, which processes share.
    std::uint32_t holds_up = none;  ///< The legacy stream, or the blocking streams, if it is among them.
    std::uint32_t held_by = none;   ///< The other of those two.
  };

  explicit WalkSlots(const Trace& trace);

  std::vector<OfPlace> places;
  std::uint32_t count = 0;
  std::uint32_t processes = 0;
};

/// Finds the work of a process that ended last before some time.
class EndIndex {
 public:
  EndIndex(const Trace& trace, const WalkSlots& slots) : trace_(trace), slots_(slots) {}

  /// `none` unless it ended less than `within` before `time`, and was issued before `asker`, which is a call.
  EventId just_ended(EventId asker, Nanoseconds time, Nanoseconds within);

 private:
  /// One process's work, in order of end.
  struct Work {
    std::vector<EventId> by_end{};
    std::size_t last_answer = 0;  ///< The walks ask about times near each other, so a search starts here.
  };

  void sort_work();
  std::size_t ended_by(Work& work, Nanoseconds time) const;

  const Trace& trace_;
  const WalkSlots& slots_;
  std::vector<Work> processes_;  ///< Many traces need no guess, so it is filled on first use.
};

/// Goes through the calls in order, for the host's waits and the edges of CUDA events.
void walk_host(const Trace& trace, const WalkSlots& slots, EndIndex& ends, Dependencies& graph,
               const Task& task);
/// Goes through the work in order, for what held each piece up. It needs the edges of CUDA events.
void walk_device(const Trace& trace, const WalkSlots& slots, EndIndex& ends, Dependencies& graph,
                 const Task& task);

/// Of two pieces of work, either of which may be `none`, the one that ends last.
inline EventId ends_later(const EventColumns& events, EventId a, EventId b) {
  return a == none || (b != none && events.end[b] >= events.end[a]) ? b : a;
}

}  // namespace copyscope
