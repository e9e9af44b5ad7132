// The checks of plan_checks.h, as the user meets them.
#pragma once

#include "engine/experiment/format/check.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// Races and missing data at their steps, before anything runs. To stay quick it expands only the smallest
/// runs, up to `most_operations` in all.
std::vector<Problem> forewarn(const CheckedExperiment& experiment, double most_operations);

struct PlanVerdict {
  std::vector<Diagnostic> diagnostics{};
  bool complete = true;  ///< Nothing is read that never arrived.
  /// The managed bytes that must move to the GPU. CUPTI does not count the migrations that it misses.
  Bytes least_migrated = 0;
};

/// For one run, whatever its size.
PlanVerdict judge_plan(const CheckedExperiment& experiment, std::size_t run);

}  // namespace copyscope
