// Sets of time, as sorted intervals that neither overlap nor touch. Every operation is linear.
#pragma once

#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// From `start` up to, not including, `end`.
struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds length() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

class IntervalSet {
 public:
  /// Intervals must be added in order of start. They may overlap.
  void add(Interval interval);

  const std::vector<Interval>& intervals() const { return intervals_; }
  Nanoseconds length() const;

  IntervalSet intersection(const IntervalSet& other) const;
  /// The part of `within` that this set leaves out.
  IntervalSet complement(Interval within) const;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace copyscope
