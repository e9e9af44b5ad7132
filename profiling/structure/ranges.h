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

/// Of one process or, with `none`, of all. The longest come first.
std::vector<RangeGroup> range_groups(const Trace& trace, std::uint32_t process = none);

/// The ranges of that name or stem, on any thread, in order. A name that is written exactly wins over its
/// other spellings. Throws an Error that suggests a name if there is none.
std::vector<EventId> ranges_called(const Trace& trace, std::string_view name);

}  // namespace copyscope
