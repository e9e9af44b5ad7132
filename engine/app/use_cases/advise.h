// The use case behind the findings of a run, and their previews.
#pragma once

#include "engine/app/report/advice_report.h"
#include "engine/app/session/session.h"
#include "engine/prediction/advice/advisor.h"

namespace copyscope {

struct AdviceOptions {
  std::string range{};
  /// By default the sweep's own, or else one of a GPU of the same name.
  std::optional<DeviceProfile> profile{};
};

/// `trace` is the run's. Throws an Error or Stopped.
Advisor advise(const Sweep& sweep, const Run& run, std::shared_ptr<const Trace> trace,
               const AdviceOptions& options = {}, const Task& task = {});

/// For each run that has a trace.
AdviceByRun advise_all(const Session& session, const AdviceOptions& options = {});

/// The run as it would be with these fixes, alone in a simulated sweep.
Sweep preview(const Sweep& sweep, const Advisor& advisor, const std::vector<std::string>& rules,
              const Task& task = {});

}  // namespace copyscope
