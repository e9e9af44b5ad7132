// Something that runs the points of an experiment: a GPU behind its workers, or the simulator.
#pragma once

#include <functional>
#include <stop_token>

#include "engine/experiment/check.h"
#include "engine/session/session.h"

namespace copyscope {

/// Says what a run is busy with, as in "timing".
using OnActivity = std::function<void(std::string_view activity)>;

enum class Effort {
  Full,
  Probe,          ///< Fewer passes, and no data is checked.
  UntracedProbe,  ///< The same with no timeline.
};

/// For one thread at a time.
class Runner {
 public:
  virtual ~Runner() = default;

  /// A sweep with no runs, whose source, device and profile are this runner's.
  virtual Sweep blank_sweep() const = 0;
  /// Fills in the results of one point. If the point fails, the run says why; only Stopped is thrown.
  virtual void run(const CheckedExperiment& experiment, std::size_t point, Run& run,
                   const OnActivity& on_activity, const std::stop_token& stop) = 0;

  /// For the runs that follow.
  Effort effort = Effort::Full;
};

}  // namespace copyscope
