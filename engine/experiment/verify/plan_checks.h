// What can be told from a Plan alone, with no GPU.
#pragma once

#include "engine/experiment/format/plan.h"

namespace copyscope {

struct PlanFault {
  std::size_t step = 0;  ///< Index into Plan::step_labels.
  std::string message;
};

/// Where two streams or threads touch the same bytes, one of them writing, with nothing to order them. One
/// for each pair of steps, and at most a few. Takes time in proportion to the operations times the streams.
std::vector<PlanFault> find_races(const Plan& plan);

/// Where a step reads bytes of a destination that no step has written yet. One for each buffer. A buffer that
/// is read before anything is written to it is a source, and holds data from the start.
std::vector<PlanFault> find_missing_data(const Plan& plan);

/// The first step to read each device buffer that is a source here, though it is among `filled`: the buffers
/// that a later step, or another variant, copies into. That is most often a forgotten or misplaced upload.
std::vector<PlanFault> find_forgotten_uploads(const Plan& plan, const std::vector<std::string>& filled);

}  // namespace copyscope
