// A finding's fix as a change to an experiment's steps.
#pragma once

#include "engine/experiment/format/check.h"
#include "engine/prediction/model/profile.h"
#include "profiling/base/task.h"

namespace copyscope {

bool has_fix_variants(std::string_view rule);

/// The experiment with one more variant, which is that run's steps with the fix of that rule. Of the changes
/// that could be the fix, it takes the smallest that leaves the same bytes, has no race and is faster.
/// Throws an Error if there is none.
Experiment with_fix_variant(const CheckedExperiment& experiment, std::size_t run, std::string_view rule,
                            const DeviceProfile& profile, const Task& task = {});

}  // namespace copyscope
