// Why a GPU was idle, and where all of a run's time went. docs/measuring.md gives the rules in words.
#pragma once

#include <functional>
#include <memory>

#include "profiling/analysis/totals.h"
#include "profiling/structure/dependencies.h"
#include "profiling/structure/scope.h"

namespace copyscope {

/// What a device did at some moment or, from HostBusy on, why it did nothing.
enum class Cause {
  Kernels,
  Overlap,
  Transfers,
  Communication,  ///< With no compute beside it.
  OtherWork,
  HostBusy,
  HostBlocked,
  Event,
  DefaultStream,
  LaunchLatency,
  Tracer,
  Unknown,
};
constexpr int cause_count = 12;
constexpr bool is_idle(Cause cause) {
  return cause >= Cause::HostBusy;
}
/// For files and scripts: "host-busy".
std::string_view name_of(Cause cause);

/// A stretch of an idle gap that has one cause.
struct GapPart {
  Cause cause = Cause::Unknown;
  Interval time{};
  EventId culprit = none;  ///< The call that blocked, or the work that was awaited.
};

struct TimeShare {
  Cause cause = Cause::Unknown;
  std::string call{};  ///< For HostBlocked.
  Nanoseconds time = 0;

  bool operator==(const TimeShare&) const = default;
};

/// One device's shares, by cause and then the largest first. They add up to the trace's length.
struct TimeBudget {
  std::uint32_t device = 0;
  std::vector<TimeShare> shares{};

  Nanoseconds total() const;
  Nanoseconds time_of(Cause cause) const;
  /// The largest share of idleness that is the program's and not the tracer's, which has no time if there is
  /// none.
  TimeShare worst_idleness() const;
  bool operator==(const TimeBudget&) const = default;
};

/// For each device, the time of each cause and, for HostBlocked, of each call's name.
using IdleTimes = std::map<std::uint32_t, std::map<std::pair<Cause, NameId>, Nanoseconds>>;

/// A call that holds the host until its copy is done.
struct BlockingSplit {
  Nanoseconds waiting = 0;  ///< From its start, for earlier work.
  Nanoseconds moving = 0;   ///< The rest: staging, and the copy itself.
  EventId blocker = none;
};

/// Immutable once it is built. The trace must outlast it.
class Explainer {
 public:
  explicit Explainer(const Trace& trace, const Task& task = {});
  Explainer(const Trace& trace, std::shared_ptr<const Dependencies> graph);

  const std::shared_ptr<const Dependencies>& dependencies() const { return graph_; }

  Wait wait_of(EventId work) const { return graph_->wait_of(work); }
  /// Nothing for a call that issues no copy, or returns before its copy starts.
  std::optional<BlockingSplit> split_of(EventId call) const;

  /// The work that starts when a device's idle gap ends, or `none`.
  EventId work_after(std::uint32_t device, Interval gap) const;
  /// In order of time. They cover the gap.
  std::vector<GapPart> parts_of(std::uint32_t device, Interval gap) const;

  /// In order of device. They add up to the scope's time, in which work that it does not hold is OtherWork.
  std::vector<TimeBudget> budgets(const Scope& scope = {}, const Task& task = {}) const;
  /// The same in two steps, so that one pass over the gaps serves several scopes, and their totals can be
  /// worked out meanwhile. `devices` are the scope's device_totals.
  std::vector<IdleTimes> idle_times(std::span<const TimeFilter> filters, const Task& task = {}) const;
  std::vector<TimeBudget> budgets(const Scope& scope, IdleTimes idle,
                                  const std::vector<DeviceTotals>& devices) const;
  /// The gap that adds most to a share.
  std::optional<Interval> worst_gap(std::uint32_t device, const TimeShare& share,
                                    const Task& task = {}) const;

 private:
  using OnGap = std::function<void(std::uint32_t device, Interval gap, const std::vector<GapPart>& parts)>;

  void each_gap(const OnGap& visit, const Task& task) const;
  void explain(Interval gap, EventId work, const Wait& wait, std::vector<GapPart>& parts) const;
  void explain_end(std::uint32_t device, Interval gap, std::vector<GapPart>& parts) const;
  /// What the thread of `call` did meanwhile.
  void explain_host(Interval time, EventId call, std::vector<GapPart>& parts) const;

  /// Adds a part in which the thread of `call` held the GPU up. What the tracer did there is a part of its
  /// own.
  void blame_thread(GapPart part, EventId call, std::vector<GapPart>& parts) const;

  const Trace& trace_;
  std::shared_ptr<const Dependencies> graph_;
  std::vector<bool> holds_host_;
  std::vector<std::uint32_t> thread_of_place_;
  std::vector<NarrowColumn<EventId>> blocking_calls_;  ///< For each thread, less those inside others.
  std::vector<IntervalSet> tracing_;                   ///< For each thread, when the tracer worked in it.
};

}  // namespace copyscope
