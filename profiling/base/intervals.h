// Sets of time, as sorted intervals that neither overlap nor touch.
#pragma once

#include <algorithm>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// From `start` up to, not including, `end`.
struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds length() const { return end - start; }
  bool holds(Nanoseconds time) const { return time >= start && time < end; }
  bool operator==(const Interval&) const = default;
};

/// It has no length if they do not overlap.
inline Interval common_part(Interval a, Interval b) {
  const Nanoseconds start = std::max(a.start, b.start);
  return {start, std::max(start, std::min(a.end, b.end))};
}

/// Longer than any trace, and short enough for its length to be taken.
constexpr Interval all_time{-(Nanoseconds{1} << 61), Nanoseconds{1} << 61};

class IntervalSet {
 public:
  /// Intervals must be added in order of start. They may overlap.
  void add(Interval interval);

  const std::vector<Interval>& intervals() const { return intervals_; }
  Nanoseconds length() const;
  /// From its first start to its last end. It must not be empty.
  Interval reach() const { return {intervals_.front().start, intervals_.back().end}; }

 private:
  std::vector<Interval> intervals_;
};

/// Of intervals in any order.
IntervalSet union_of(std::vector<Interval> intervals);

/// The part of a trace that totals are limited to. Its clock stands still outside that part, so intervals
/// that are read on it keep their order, and have just the length that counts.
class TimeFilter {
 public:
  /// Lets everything through.
  TimeFilter() = default;
  explicit TimeFilter(const IntervalSet& part);
  explicit TimeFilter(Interval part);

  bool is_limited() const { return limited_; }
  Nanoseconds clock(Nanoseconds time) const {
    if (parts_.size() == 1) return std::max<Nanoseconds>(0, std::min(time, parts_[0].end) - parts_[0].start);
    return limited_ ? limited_clock(time) : time;
  }
  Interval read(Interval time) const { return {clock(time.start), clock(time.end)}; }
  /// Whether any of it counts. One of no length does if it lies in the part.
  bool admits(Interval time) const {
    return !limited_ || read({time.start, std::max(time.end, time.start + 1)}).length() > 0;
  }

 private:
  Nanoseconds limited_clock(Nanoseconds time) const;

  bool limited_ = false;
  std::vector<Interval> parts_;
  std::vector<Nanoseconds> before_;  ///< The lengths of the parts before each.
};

}  // namespace copyscope
