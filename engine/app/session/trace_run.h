// A trace from outside, as a run.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

/// Its one time is the trace's length.
Run run_of_trace(const std::string& name, const Trace& trace, const Task& task = {});

/// A copy of `run` whose time and totals are those of a named range. Its events stay whole. Throws an Error
/// if there is no such range.
Run limited_to_range(Run run, const Trace& trace, std::string_view range, const Task& task = {});

}  // namespace copyscope
