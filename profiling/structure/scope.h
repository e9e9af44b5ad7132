// The part of a trace that a verdict, its figures and its findings are about.
#pragma once

#include "profiling/base/intervals.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// The end of a stretch that goes on as long as its run does.
constexpr Nanoseconds end_of_any_run = Nanoseconds{1} << 60;

/// What a person has chosen to look at. By default it is the whole run.
struct Subject {
  std::string range{};                ///< The name of a range that the program opened.
  std::optional<Interval> stretch{};  ///< With a range too, the part of that range within it.
  /// Of a job, the rank that the verdict and the findings are about. By default it is the straggler, or else
  /// the busiest.
  std::optional<std::uint32_t> rank{};

  bool is_whole() const { return range.empty() && !stretch; }
  /// "in the range step", "from 2.00 ms to 5.00 ms". Empty for the whole run.
  std::string text() const;
  bool operator==(const Subject&) const = default;
};

/// A range holds the work that was issued while it was open, whenever that work ran, and its time includes
/// that work's. A stretch of time holds whatever ran in it.
class Scope {
 public:
  /// The whole trace.
  Scope() = default;
  /// Whatever ran in this time.
  Scope(TimeFilter time) : filter_(std::move(time)) {}  // NOLINT(google-explicit-constructor)
  /// Throws an Error if the trace has no such range, or nothing of the stretch.
  Scope(const Trace& trace, const Subject& subject);

  /// The time that counts.
  const TimeFilter& filter() const { return filter_; }
  /// The same as intervals. It is empty unless the scope was made of a Subject that is not the whole.
  const IntervalSet& time() const { return time_; }
  /// Whether a call or a piece of work counts.
  bool holds(const Trace& trace, EventId id) const {
    if (by_issue_) return was_issued_within(trace, id);
    return !filter_.is_limited() || filter_.admits({trace.columns().start[id], trace.columns().end[id]});
  }
  /// When a process made the calls that a fix may change. Empty if it has no part in the scope.
  const std::vector<Interval>& windows(std::uint32_t process) const;
  bool is_whole() const { return !filter_.is_limited(); }
  bool is_by_issue() const { return by_issue_; }

 private:
  bool was_issued_within(const Trace& trace, EventId id) const;
  void take_stretch(const Trace& trace, Interval stretch);
  void take_range(const Trace& trace, const Subject& subject);

  TimeFilter filter_;
  IntervalSet time_;
  std::map<std::uint32_t, IntervalSet> windows_;
  bool by_issue_ = false;
};

/// The position of the interval that holds `time`, or `none`.
std::uint32_t interval_at(const std::vector<Interval>& intervals, Nanoseconds time);

}  // namespace copyscope
