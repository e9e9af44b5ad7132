#include <iostream>

#include "engine/app/cli/commands.h"
#include "engine/app/report/json_report.h"
#include "engine/app/report/text_report.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/open.h"
#include "profiling/analysis/ranges.h"

namespace copyscope {

AdviceOptions advice_options(const ReportOptions& options) {
  return {options.range.value_or(""),
          options.profile.empty() ? std::nullopt : std::optional(load_profile(options.profile))};
}

int report_command(const ReportOptions& options) {
  const AdviceOptions wanted = advice_options(options);
  Session session = open_results(options.files);
  std::optional<RunIndex> only;
  if (options.run) only = session.find_run(*options.run);
  const bool one_run = session.sweeps.size() == 1 && session.sweeps.front().planned_runs == 1;
  if (!only && (one_run || options.range)) only = session.first_to_show();
  if (!only) {
    constexpr const char* findings_hint = "\nFor one run's totals and findings, add --run N.\n";
    std::cout << (options.json ? json_report(session, advise_all(session, wanted))
                               : text_report(session) + findings_hint);
    return 0;
  }
  Run& run = session.sweeps[only->sweep].runs[only->run];
  const auto events = std::make_shared<const Trace>(run.trace ? unpack_trace(*run.trace) : Trace());
  const Trace& trace = *events;
  if (options.range) run = limited_to_range(run, trace, *options.range);
  const std::vector<CallSite> sites =
      rank_call_sites(trace, options.range ? TimeFilter(time_in_range(trace, *options.range)) : TimeFilter());
  AdviceByRun advice;
  if (run.trace) advice[&run] = advise(session.sweeps[only->sweep], run, events, wanted).advice();
  std::cout << (options.json ? json_report(session, advice, only, &sites)
                             : text_report(session, *only) + call_site_report(sites) +
                                   (options.range ? "" : range_report(range_groups(trace))) +
                                   (run.trace ? advice_report(advice[&run]) : ""));
  return 0;
}

}  // namespace copyscope
