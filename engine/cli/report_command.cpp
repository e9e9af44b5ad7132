#include <iostream>

#include "engine/cli/commands.h"
#include "engine/report/json_report.h"
#include "engine/report/text_report.h"
#include "engine/run/open.h"
#include "engine/session/trace_run.h"
#include "profiling/analysis/ranges.h"

namespace copyscope {

int report_command(const ReportOptions& options) {
  Session session = open_results(options.files);
  std::optional<RunIndex> only;
  if (options.run) only = session.find_run(*options.run);
  const bool one_run = session.sweeps.size() == 1 && session.sweeps.front().planned_runs == 1;
  if (!only && (one_run || options.range)) only = session.first_to_show();
  if (!only) {
    std::cout << (options.json ? json_report(session) : text_report(session));
    return 0;
  }
  Run& run = session.sweeps[only->sweep].runs[only->run];
  const Trace trace = run.trace ? unpack_trace(*run.trace) : Trace();
  if (options.range) run = limited_to_range(run, trace, *options.range);
  const std::vector<CallSite> sites =
      rank_call_sites(trace, options.range ? TimeFilter(time_in_range(trace, *options.range)) : TimeFilter());
  std::cout << (options.json ? json_report(session, only, &sites)
                             : text_report(session, *only) + call_site_report(sites) +
                                   (options.range ? "" : range_report(range_groups(trace))));
  return 0;
}

}  // namespace copyscope
