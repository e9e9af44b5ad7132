// Something that runs the points of an experiment: a GPU behind its workers, or the simulator.
#pragma once

#include <functional>
#include <stop_token>

#include "engine/app/session/session.h"
#include "engine/experiment/format/check.h"
#include "engine/experiment/protocol/messages.h"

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

  /// Whether no more can be run, as its machine is out of reach. The last run says why.
  virtual bool lost() const { return false; }

  /// For the runs that follow.
  Effort effort = Effort::Full;
};

/// One on a real GPU.
class MeasuringRunner : public Runner {
 public:
  /// As the last run found them. The link is read only if the options ask for it.
  virtual const LinkState& link() const = 0;
  virtual int cupti_version() const = 0;
};

}  // namespace copyscope
