// The clock of a recorded program's spool.
//
// Ranges, delays and other processes go by the real-time clock, and on Linux so does CUPTI. Under WSL, where
// that clock can jump back, CUPTI uses CLOCK_MONOTONIC_RAW. Its times are then shifted to the real time at
// which CUDA started, and from then on our own stamps follow its clock, so that the two cannot drift apart.
#pragma once

#include "profiling/base/units.h"

namespace copyscope {

/// Nanoseconds since 1970. Any thread may call it, with or without CUPTI.
Nanoseconds program_time();

/// Follows the clock that gave `cupti_now`, and returns what must be added to its times.
Nanoseconds follow_cupti_clock(Nanoseconds cupti_now);

}  // namespace copyscope
