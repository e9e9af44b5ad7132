#include <iostream>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/use_cases/boost_variables.h"
#include "engine/app/use_cases/try_program.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {

int try_program_command(const TryOptions& options) {
  const std::vector<std::string>& command = options.program;
  boost_variables();  // If the library is missing, the program is not run at all.
  tell(wrapped(
      fmt::format("Copyscope will run {} once to record it, and then at most {} times. It gets no input, "
                  "and its output is not shown. Ctrl-C stops.",
                  in_quotes(command.front()), most_runs_of_any_plan())));
  const InterruptGuard guard;
  const Sweep sweep = record_for_trials(command, guard.token());
  const Run& run = sweep.runs.front();
  tell_warnings(run);
  const TrialPlan plan = plan_trials(
      advise(sweep, run, structure_of(run), advice_options(options.trace).profile), options.rules);
  if (!plan.not_applicable.empty())
    tell(wrapped(fmt::format("Not tried, as only a change to the source can fix it: {}.",
                             join_words(plan.not_applicable, "and"))));
  if (plan.trials.size() == 1) tell("No finding can be applied, so it tries what `copyscope boost` does.");
  const RunCounts counts = run_counts(plan);
  tell(fmt::format("It is recorded. Now it will be run {} to {} times.", counts.fewest, counts.most));

  ProgramTrials tried;
  {
    ProgressBar progress(counts.most);
    std::size_t done = 0;
    tried = run_trials(plan, [&](const BoostSetting& setting, TrialPurpose purpose) {
      const std::vector fixes(setting.fixes.begin(), setting.fixes.end());
      progress.show(done++, fixes.empty() ? "no fix" : join_words(fixes, "and"),
                    purpose == TrialPurpose::Hashing ? "checking" : "timing");
      return run_for_trial(command, plan, setting, purpose, guard.token());
    });
  }
  std::cout << (options.running.json ? program_trials_json(tried) : program_trials_text(tried)) << std::flush;
  const bool differs = std::ranges::count(tried.trials, TrialResults::Different, &ProgramTrial::results) > 0;
  return differs ? static_cast<int>(Failure::RunFailed) : 0;
}

}  // namespace copyscope
