// The one dependency graph of a trace: what each piece of GPU work waited for before it started, and what
// each call waited for before it returned. The timeline's causes and the findings' replay both read it.
//
// Most edges are stated: CUDA's rules for streams, events and the legacy stream give them. Where those leave
// a long delay unexplained and other work of the same process ended just then, an edge is guessed.
#pragma once

#include <span>

#include "profiling/base/task.h"
#include "profiling/structure/collectives.h"
#include "profiling/structure/data_flow.h"
#include "profiling/structure/event_links.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// Work that starts, or a call that returns, this soon after other work ends was waiting for it.
constexpr Nanoseconds prompt_reaction = 20 * microsecond;
/// No call needs this long to hand work over, and no idle GPU this long to start it.
constexpr Nanoseconds longest_latency = 50 * microsecond;
/// The host's and the device's clocks, and times that are rounded to microseconds, may disagree by this.
constexpr Nanoseconds clock_slack = 3 * microsecond;

enum class WaitReason : std::uint8_t {
  Nothing,
  Stream,         ///< The work before it in its stream.
  Event,          ///< Work that a CUDA event stood for.
  DefaultStream,  ///< Work that CUDA ordered it after, unasked.
  Engine,         ///< It was ready, but other work had its engine.
  Guessed,        ///< It started late, just as other work ended.
};

struct Wait {
  WaitReason reason = WaitReason::Nothing;
  EventId blocker = none;  ///< The last thing to hold it up.

  bool operator==(const Wait&) const = default;
};

/// What a call makes the host wait for.
enum class HostWait : std::uint8_t {
  Nothing,
  OwnWork,  ///< The copy or the kernel that it issues.
  Stream,
  Device,
  Work,  ///< One piece of work: that of a CUDA event, or a guessed one.
};

struct CallWait {
  HostWait kind = HostWait::Nothing;
  EventId last = none;  ///< The work that it covers which ended last.

  bool operator==(const CallWait&) const = default;
};

/// When work was handed to the GPU: the end of its call, or the start of a call that lasts until the work has
/// begun. Nothing if the call is unknown.
std::optional<Nanoseconds> issue_time(const Trace& trace, EventId work);

struct WalkSlots;

/// An edge from an event to work that had to end first.
using Edge = std::pair<EventId, EventId>;

/// Immutable once it is built. It takes 5 to 9 bytes an event.
class Dependencies {
 public:
  explicit Dependencies(const Trace& trace, const Task& task = {});

  Wait wait_of(EventId work) const { return {static_cast<WaitReason>(kind_[work]), blocker_[work]}; }
  CallWait host_wait_of(EventId call) const { return {static_cast<HostWait>(kind_[call]), blocker_[call]}; }
  /// All that CUDA events order this work after, whether or not it had to wait.
  std::span<const Edge> events_awaited_by(EventId work) const;
  /// Work that the host seems to have polled for just before this call, or `none`. Polling is seldom traced.
  EventId polled_before(EventId call) const;

  /// Whether a call lies within another of its thread, as a driver call lies within a runtime call. Its work
  /// then belongs to the outer one.
  bool is_nested(EventId call) const { return nested_[call]; }
  /// A call's work, in order of start, is its first_work and then each next_work, until `none`. Work whose
  /// call is unknown goes with the work before it in its stream.
  EventId first_work(EventId call) const { return link_[call]; }
  EventId next_work(EventId work) const { return link_[work]; }
  /// The work that was issued before the trace began.
  const std::vector<EventId>& earlier_work() const { return earlier_work_; }

  /// Which communication kernels wait for each other.
  const Collectives& collectives() const { return collectives_; }

  /// Which buffers the work uses, as far as that was recorded.
  const DataFlow& data() const { return data_; }

  /// What the trace shows of the copy engines. Either, or neither, may be true.
  bool directions_overlap() const { return directions_overlap_; }
  bool directions_take_turns() const { return directions_take_turns_; }

 private:
  friend class DeviceWalk;
  friend class HostWalk;

  void link_work(const Trace& trace, const WalkSlots& slots);

  std::vector<std::uint8_t> kind_;  ///< A WaitReason for work, and a HostWait for a call.
  EventLinks blocker_;
  EventLinks link_;
  std::vector<bool> nested_;
  std::vector<EventId> earlier_work_;
  std::vector<Edge> event_edges_;
  std::vector<Edge> polls_;
  Collectives collectives_;
  DataFlow data_;
  bool directions_overlap_ = false;
  bool directions_take_turns_ = false;
};

}  // namespace copyscope
