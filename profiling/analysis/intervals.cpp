#include "profiling/analysis/intervals.h"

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

IntervalSet IntervalSet::intersection(const IntervalSet& other) const {
  IntervalSet common;
  auto ours = intervals_.begin();
  auto theirs = other.intervals_.begin();
  while (ours != intervals_.end() && theirs != other.intervals_.end()) {
    common.add({std::max(ours->start, theirs->start), std::min(ours->end, theirs->end)});
    ++(ours->end < theirs->end ? ours : theirs);
  }
  return common;
}

IntervalSet IntervalSet::complement(Interval within) const {
  IntervalSet rest;
  Nanoseconds from = within.start;
  for (const Interval& interval : intervals_) {
    rest.add({from, std::min(interval.start, within.end)});
    from = std::max(from, interval.end);
  }
  rest.add({from, within.end});
  return rest;
}

}  // namespace copyscope
