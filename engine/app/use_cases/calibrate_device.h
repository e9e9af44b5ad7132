#pragma once

#include "engine/app/use_cases/runner.h"
#include "engine/prediction/model/profile.h"

namespace copyscope {

/// Measures a runner's device into a profile. `on_progress` gets the number of probes that are done, out of
/// calibration_run_count(). Throws an Error if a probe fails, or Stopped.
DeviceProfile calibrate_device(Runner& runner, const std::function<void(std::size_t)>& on_progress,
                               const std::stop_token& stop);

}  // namespace copyscope
