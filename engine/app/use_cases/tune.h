// The use case behind `copyscope tune` and the window's Tune.
#pragma once

#include "engine/app/use_cases/run_sweep.h"
#include "engine/prediction/model/profile.h"

namespace copyscope {

/// Simulates every point, and runs only those that are predicted to be the best, and the neighbours of the
/// best that it has run. The sweep has just those runs, each with a note of its prediction. The observer
/// counts in tuning_runs. With no profile, the runner's own is used, or one of its kind of GPU, or else the
/// default. Throws an Error if no point can be ranked, and Stopped if none has been chosen yet.
Sweep tune(const CheckedExperiment& experiment, Runner& runner, std::optional<DeviceProfile> profile,
           const SweepObserver& observer, const std::stop_token& stop);

/// How many of a sweep's points are run.
std::size_t tuning_runs(std::size_t points);

/// "The best of 120 points is chunk 4 MiB, streams 4, at 7.73 ms. 9 were run." Empty if none could be.
std::string tuning_summary(const Sweep& sweep, std::size_t points);

}  // namespace copyscope
