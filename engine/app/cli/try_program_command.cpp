#include <iostream>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/app/use_cases/try_program.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {

int try_program_command(const TryOptions& options) {
  std::optional<Destination> destination;
  if (!options.running.output.empty())
    destination.emplace(options.running.output, OutputKind::Session, files_named_in(options.program));
  const WorkerOptions reach = worker_options(options.running.reach);
  const TryRequest request{.program = {options.program, options.folder},
                           .fixes = options.rules,
                           .profile = advice_options(options.trace).profile,
                           .wants_session = destination.has_value(),
                           .via = reach.via,
                           .timeout = reach.timeout};
  tell(wrapped(fmt::format("Copyscope will run {} {} Ctrl-C stops.", in_quotes(options.program.front()),
                           words_on_runs(request))));

  std::optional<ProgressBar> progress;
  std::optional<ProgramTrials> so_far;
  const TryListener listener{
      [&](const std::string& sentence) {
        progress.reset();
        tell(wrapped(sentence));
      },
      [&](std::size_t done, std::size_t most, const std::string& setting, const char* activity) {
        if (!progress) progress.emplace(most);
        progress->show(done, setting, activity);
      },
      [&](const ProgramTrials& trials) { so_far = trials; }};
  TriedProgram tried;
  try {
    tried = try_program(request, listener, InterruptGuard().token());
  } catch (const Stopped&) {
    progress.reset();
    if (so_far) tell("These are the results so far.\n" + program_trials_text(*so_far));
    throw;
  }
  progress.reset();
  // The table comes first, so that it is not lost if the session cannot be saved.
  std::cout << (options.running.json ? program_trials_json(tried.trials) : program_trials_text(tried.trials))
            << std::flush;
  if (destination) {
    const Written written = with_progress(
        "Saving", [&](const Task& task) { return destination->save_results(tried.session, task); });
    tell(fmt::format("See the timelines with `copyscope open {}`.\n{}", shell_word(written.path.string()),
                     written.notice));
  }
  const bool differs =
      std::ranges::count(tried.trials.trials, TrialResults::Different, &ProgramTrial::results) > 0;
  return differs ? static_cast<int>(Failure::RunFailed) : 0;
}

}  // namespace copyscope
