#pragma once

#include "engine/experiment/format/experiment.h"
#include "engine/prediction/advice/advisor.h"

namespace copyscope {

/// An experiment with a trace's copies, waits and kernel times, as two variants: before the fixes and after.
/// Its explanation puts their predicted times beside those of its runs.
struct Trial {
  Experiment experiment;
  Nanoseconds before = 0;  ///< Predicted, untraced.
  Nanoseconds after = 0;
};

/// Of a long trace it takes as much from the start as fits an experiment. Throws an Error if the fix cannot
/// be tried.
Trial make_trial(const Advisor& advisor, const std::vector<std::string>& rules, std::string_view trace_name);

}  // namespace copyscope
