#pragma once

#include <functional>

#include "engine/prediction/model/profile.h"
#include "profiling/base/error.h"
#include "profiling/trace/trace.h"

namespace copyscope {

struct Measurement {
  Nanoseconds time = 0;  ///< End to end, untraced.
  Trace trace;           ///< Empty unless it was asked for.
};

/// What a Measure throws for a probe that needs a feature which the machine lacks.
class UnsupportedProbe : public Error {
 public:
  explicit UnsupportedProbe(const std::string& message) : Error(Failure::RunFailed, message) {}
};

/// Runs an experiment, given as YAML, that has one point.
using Measure = std::function<Measurement(const std::string& experiment, bool traced)>;

/// Makes a profile from small experiments that each isolate one cost. Times on the device come from their
/// traces; the host's costs come from their untraced times, as tracing inflates those. A feature
/// that the machine lacks gets the times of its nearest relative, and is named in the profile's `derived`.
DeviceProfile calibrate(const DeviceInfo& device, const Measure& measure);

/// About how often calibrate calls `measure`, for showing progress.
std::size_t calibration_run_count();

}  // namespace copyscope
