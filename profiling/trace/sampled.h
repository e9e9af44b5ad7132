// What makes a whole recording of one in which the recorder looked at only a sample of the calls.
#pragma once

#include "profiling/base/intervals.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// For the trace of one process. A copy, memset, wait or free with no site gets that of the calls which had
/// the same calls before and after them, if all of those have one site.
Trace with_sites_of_lookalikes(Trace trace);

/// When the recorder held a program to read its data, and no GPU had any work.
IntervalSet reading_pauses(const Trace& trace);
/// On a clock that stands still during `pauses`.
Trace without_time(Trace trace, const IntervalSet& pauses);

}  // namespace copyscope
