
#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/text.h"

namespace copyscope {

int try_command(const TryOptions& options) {
  std::vector<std::string> inputs = options.trace.files;
  inputs.push_back(options.trace.profile);
  const bool only_writes = output_kind_of(options.running.output) == OutputKind::Experiment;
  const std::optional<Destination> destination =
      run_destination(options.running, only_writes ? OutputKind::Experiment : OutputKind::Session, inputs);
  const Session session = open_results_at_terminal(options.trace.files);
  const RunIndex index = chosen_run(session, options.trace.run);
  const Run& run = session.run(index);
  if (!run.trace) throw bad_input("That run has no timeline, so there is nothing to try.");
  tell_warnings(run);
  const AdviceOptions wanted = advice_options(options.trace);
  const Advisor advisor = with_progress("Studying the run", [&](const Task& task) {
    return advise(session.sweeps[index.sweep], run, structure_of(run, wanted.subject, task.part(0, 0.6)),
                  wanted.profile, task.part(0.6, 1));
  });
  const Advice& advice = advisor.advice();
  if (options.rules.empty() && advice.findings.empty()) {
    tell(wrapped(no_findings_text(advice)));
    return 0;
  }
  const Trial trial = trial_of(
      advisor, options.rules.empty() ? std::vector{advice.findings.front().key} : options.rules, run.name);
  if (only_writes) {
    const Written written = destination->write(text_filler(write_experiment(trial.experiment)));
    tell(fmt::format("Saved. Run it with: copyscope run {}\n{}", shell_word(written.path.string()),
                     written.notice));
    return 0;
  }
  // A session that gains a trial still opens on the run that was tried.
  std::map<std::string, std::string> view;
  if (destination && destination->is_an_input()) view["run"] = std::to_string(session.run_number(index));
  return run_and_report(require_valid(trial.experiment, "The trial"), options.running, destination,
                        advisor.profile(), view);
}

}  // namespace copyscope
