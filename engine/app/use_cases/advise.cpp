#include "engine/app/use_cases/advise.h"

#include <fmt/core.h>

#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/profile_cache.h"

namespace copyscope {

Advisor advise(const Sweep& sweep, const Run& run, std::shared_ptr<const Trace> trace,
               const AdviceOptions& options, const Task& task) {
  AdviceRequest request{options.range, options.profile};
  if (!request.profile)
    request.profile = sweep.profile.empty() ? profile_of(sweep.device.name)
                                            : read_profile(sweep.profile, "The session's profile");
  if (run.traced_time && run.time() && options.range.empty()) request.untraced_time = run.time()->median;
  request.simulated = sweep.source == Source::Simulated;
  return {std::move(trace), std::move(request), task};
}

AdviceByRun advise_all(const Session& session, const AdviceOptions& options) {
  AdviceByRun all;
  for (const Sweep& sweep : session.sweeps) {
    for (const Run& run : sweep.runs) {
      if (run.trace)
        all[&run] =
            advise(sweep, run, std::make_shared<const Trace>(unpack_trace(*run.trace)), options).advice();
    }
  }
  return all;
}

Sweep preview(const Sweep& sweep, const Advisor& advisor, const std::vector<std::string>& rules,
              const Task& task) {
  const Replay fixed = advisor.fixed(rules);
  const std::vector<const Finding*> involved = advisor.involved(rules);
  const std::string name =
      involved.size() == 1 ? involved.front()->action() : fmt::format("{} fixes together", involved.size());
  const Trace trace = play(fixed, true, task.part(0, 0.4)).trace;
  Run run = run_of_trace("Predicted: " + name, trace, task.part(0.4, 0.7));
  if (const std::string& range = advisor.request().range; !range.empty()) {
    run = limited_to_range(run, trace, range);
    run.name = "Predicted: " + name;
  }
  run.samples = {advisor.predict(fixed, task.part(0.7, 1)).time};
  return {.name = sweep.name,
          .source = Source::Simulated,
          .device = advisor.has_own_profile() ? advisor.profile().device : sweep.device,
          .profile = advisor.has_own_profile() ? write_profile(advisor.profile()) : "",
          .planned_runs = 1,
          .runs = {std::move(run)}};
}

}  // namespace copyscope
