// What each piece of GPU work waited for, between its call and its start.
//
// One pass in order of start keeps the latest work of each stream, engine and default-stream group. Its state
// is saved every thousand events or so, so that one event's answer costs a short replay and no memory of its
// own.
#pragma once

#include "profiling/base/task.h"
#include "profiling/trace/trace.h"

namespace copyscope {

enum class WaitReason {
  Nothing,
  Stream,         ///< The work before it in its stream.
  Event,          ///< Work that a CUDA event stood for.
  DefaultStream,  ///< Work that CUDA ordered it after, unasked.
  Engine,         ///< It was ready, but other work had its engine.
};

struct Wait {
  WaitReason reason = WaitReason::Nothing;
  EventId blocker = none;  ///< The last thing to hold it up.

  bool operator==(const Wait&) const = default;
};

/// When work was handed to the GPU: the end of its call, or the start of a call that lasts until the work has
/// begun. Nothing if the call is unknown.
std::optional<Nanoseconds> issue_time(const Trace& trace, EventId work);

/// Immutable once it is built. The trace must outlast it.
class WaitIndex {
 public:
  explicit WaitIndex(const Trace& trace, const Task& task = {});

  Wait of(EventId work) const;

  /// For visiting all GPU work in order, with no replays.
  class Walk {
   public:
    explicit Walk(const WaitIndex& index, std::size_t checkpoint = 0)
        : index_(index), latest_(index.checkpoints_[checkpoint]) {}

    /// Ask before `pass`.
    Wait wait_of(EventId work) const;
    void pass(EventId work);

   private:
    friend WaitIndex;

    const WaitIndex& index_;
    std::vector<EventId> latest_;
  };

 private:
  /// Where the walk keeps the latest work that matters to a place.
  struct Slots {
    std::uint32_t stream = none;
    std::uint32_t engines = none;  ///< The first of three.
    std::uint32_t holds_up = none;
    std::uint32_t held_by = none;
  };

  std::size_t assign_slots();
  void follow_events();
  EventId later(EventId a, EventId b) const;

  const Trace& trace_;
  std::vector<Slots> slots_;
  std::vector<std::pair<EventId, EventId>> event_waits_;  ///< Work and what it awaited, by the first.
  std::size_t stride_ = 0;
  std::vector<std::vector<EventId>> checkpoints_;
};

}  // namespace copyscope
