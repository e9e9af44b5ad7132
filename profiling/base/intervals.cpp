#include "profiling/base/intervals.h"

#include <algorithm>

namespace copyscope {

void IntervalSet::add(Interval interval) {
  if (interval.length() <= 0) return;
  if (!intervals_.empty() && interval.start <= intervals_.back().end) {
    intervals_.back().end = std::max(intervals_.back().end, interval.end);
  } else {
    intervals_.push_back(interval);
  }
}

Nanoseconds IntervalSet::length() const {
  Nanoseconds sum = 0;
  for (const Interval& interval : intervals_) sum += interval.length();
  return sum;
}

IntervalSet union_of(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start);
  IntervalSet all;
  for (const Interval& each : intervals) all.add(each);
  return all;
}

TimeFilter::TimeFilter(const IntervalSet& part) : limited_(true), parts_(part.intervals()), before_{0} {
  for (const Interval& each : parts_) before_.push_back(before_.back() + each.length());
}

TimeFilter::TimeFilter(Interval part) : limited_(true), parts_{part}, before_{0} {}

Nanoseconds TimeFilter::limited_clock(Nanoseconds time) const {
  const auto begun = std::ranges::upper_bound(parts_, time, {}, &Interval::start) - parts_.begin();
  if (begun == 0) return 0;
  const Interval& last = parts_[begun - 1];
  return before_[begun - 1] + std::min(time, last.end) - last.start;
}

}  // namespace copyscope
