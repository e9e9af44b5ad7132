#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "engine/cli/commands.h"
#include "engine/cli/window_program.h"
#include "engine/report/chart_data.h"
#include "engine/report/csv_report.h"
#include "engine/run/open.h"
#include "engine/session/session_file.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

RunIndex chosen_run(const Session& session, const ExportOptions& options) {
  return options.run ? session.find_run(*options.run) : *session.first_to_show();
}

void export_experiment(const ExportOptions& options) {
  const Session session = open_file(options.file).session;
  write_file(options.output, options.run ? session.sweeps[session.find_run(*options.run).sweep].experiment
                                         : session.experiment);
}

void export_table(const ExportOptions& options) {
  const Session session = open_results(options.file);
  const RunIndex run = chosen_run(session, options);
  const bool events = options.view == "timeline" || (options.view.empty() && options.run);
  write_file(options.output, [&](std::ostream& out) {
    events ? write_events_csv(session, run, out) : write_runs_csv(session, out);
  });
}

[[noreturn]] void export_picture(const ExportOptions& options) {
  const Session session = open_results(options.file);
  const RunIndex run = chosen_run(session, options);
  const Sweep& sweep = session.sweeps[run.sweep];
  const std::vector<std::string> swept = swept_parameters(sweep);
  if (!options.against.empty() && std::ranges::none_of(swept, [&](const std::string& each) {
        return same_name(each, options.against);
      })) {
    throw bad_input(fmt::format("{} is not a swept parameter. {}", in_quotes(options.against),
                                suggestion(options.against, swept)));
  }
  const Metric* metric = options.figure.empty() ? nullptr : &find_metric(options.figure);
  if (metric != nullptr && chart_data(sweep, "", metric->key).metric != metric) {
    throw bad_input(fmt::format("None of these runs has the figure {}.", metric->key));
  }
  setenv("QT_QPA_PLATFORM", "offscreen", 1);
  become_window_program({"--export=" + options.output, "--view=" + options.view,
                         fmt::format("--run={}", session.run_number(run)), "--against=" + options.against,
                         fmt::format("--figure={}", metric == nullptr ? "" : metric->key), "--",
                         options.file});
}

}  // namespace

int export_command(const ExportOptions& options) {
  const std::string ending = file_ending(options.output);
  require_writable(options.output);
  if (ending == ".png") export_picture(options);
  if (ending == ".csv") {
    export_table(options);
  } else if (ending == ".yaml" || ending == ".yml") {
    export_experiment(options);
  } else if (ending == session_ending) {
    save_session(open_results(options.file), options.output);
  } else {
    throw bad_input(fmt::format("Cannot export to {}: its ending must be .png, .csv, .yaml or .copyscope.",
                                options.output));
  }
  return 0;
}

}  // namespace copyscope
