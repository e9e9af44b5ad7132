#pragma once

#include <stop_token>

#include "engine/experiment/format/plan.h"
#include "engine/prediction/model/profile.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// Predicts one untraced pass of a Plan. The trace's length is its end-to-end time. Throws Stopped.
Trace simulate(Plan plan, const DeviceProfile& profile, const std::stop_token& stop = {});

}  // namespace copyscope
