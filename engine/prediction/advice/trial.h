#pragma once

#include "engine/experiment/format/experiment.h"
#include "engine/prediction/advice/advisor.h"

namespace copyscope {

/// An experiment with a trace's copies, waits and kernel times, as two variants: before the fixes and after.
struct Trial {
  Experiment experiment;
  Nanoseconds before = 0;  ///< Predicted, untraced.
  Nanoseconds after = 0;
};

/// It takes as much from the start of the first finding's phase as fits an experiment. `titles` name the
/// fixes. Throws an Error if the fix cannot be tried.
Trial make_trial(const Advisor& advisor, const std::vector<std::string>& chosen,
                 const std::vector<std::string>& titles, std::string_view trace_name);

}  // namespace copyscope
