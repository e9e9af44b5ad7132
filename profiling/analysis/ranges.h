// The ranges that a program named, as something to limit totals to.
#pragma once

#include "profiling/base/intervals.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// All the ranges whose names have one stem.
struct RangeGroup {
  std::string name;
  std::int64_t count = 0;
  Nanoseconds time = 0;  ///< Their union.
};

/// The longest first.
std::vector<RangeGroup> range_groups(const Trace& trace);

/// When any range of that name or stem is open, on any thread. A name that is written exactly wins over its
/// other spellings. Throws an Error that suggests a name if there is none.
IntervalSet time_in_range(const Trace& trace, std::string_view name);

}  // namespace copyscope
