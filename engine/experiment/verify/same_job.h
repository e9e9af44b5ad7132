// Whether a changed experiment still does the job of an exercise. That is decided from the Plan alone, with
// no GPU: every byte of a result must come from the same source, through the same arithmetic.
#pragma once

#include "engine/experiment/format/experiment.h"
#include "engine/experiment/format/plan.h"

namespace copyscope {

/// An exercise with the plan's job, and with no target or device. Its results are the buffers whose last use
/// is a write: those that the CPU can read or, with none of those, the GPU's.
Exercise exercise_with_job_of(const Plan& plan);

/// A sentence on the first way in which the plan does not do the exercise's job. Empty if it does.
std::string job_difference(const Exercise& exercise, const Plan& plan);

}  // namespace copyscope
