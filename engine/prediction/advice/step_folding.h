// Finds the loops in a flat list of steps.
#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

struct TimedStep {
  Step step{};
  double pause = 0;     ///< The host's own time before it.
  double duration = 0;  ///< For a kernel, or a block around one.
};

/// Steps that repeat but for their times become a `repeat` with the mean times, so the sums stay as they
/// were.
std::vector<Step> fold_steps(const std::vector<TimedStep>& steps);

}  // namespace copyscope
