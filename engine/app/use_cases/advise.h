// The use case behind the findings of a run, their previews and their trials.
#pragma once

#include "engine/app/report/advice_report.h"
#include "engine/app/session/trace_run.h"
#include "engine/prediction/advice/advisor.h"
#include "engine/prediction/advice/trial.h"

namespace copyscope {

struct AdviceOptions {
  Subject subject{};
  /// By default the sweep's own, or else one of a GPU of the same name.
  std::optional<DeviceProfile> profile{};
};

/// `structure` is of the run's trace. The run's saved answers count. Throws Stopped.
Advisor advise(const Sweep& sweep, const Run& run, std::shared_ptr<const Structure> structure,
               const std::optional<DeviceProfile>& profile = {}, const Task& task = {});
/// For each run that has a trace, which gets its structure too. Throws an Error if one lacks the subject.
AdviceByRun advise_all(Session& session, const AdviceOptions& options = {}, const Task& task = {});

/// The run as it would be with the fixes of these findings, alone in a simulated sweep. Of a very long run it
/// draws a stretch from the first finding's phase.
Sweep preview(const Sweep& sweep, const Advisor& advisor, const std::vector<std::string>& chosen,
              const Task& task = {});
/// Throws an Error if a fix cannot be tried.
Trial trial_of(const Advisor& advisor, const std::vector<std::string>& chosen, std::string_view trace_name);

}  // namespace copyscope
