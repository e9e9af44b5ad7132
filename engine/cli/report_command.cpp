#include <iostream>

#include "engine/cli/commands.h"
#include "engine/report/json_report.h"
#include "engine/report/text_report.h"
#include "engine/run/open.h"

namespace copyscope {

int report_command(const ReportOptions& options) {
  const Session session = open_results(options.file);
  std::optional<RunIndex> only;
  if (options.run) only = session.find_run(*options.run);
  if (options.json) {
    std::cout << json_report(session, only);
    return 0;
  }
  const bool one_run = session.sweeps.size() == 1 && session.sweeps.front().planned_runs == 1;
  std::cout << (only || one_run ? text_report(session, only.value_or(RunIndex())) : text_report(session));
  return 0;
}

}  // namespace copyscope
