#include <iostream>

#include <fmt/core.h>

#include "engine/advice/trial.h"
#include "engine/cli/commands.h"
#include "engine/experiment/yaml.h"
#include "engine/run/advise.h"
#include "engine/run/open.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

int try_command(const TryOptions& options) {
  const Session session = open_results(options.trace.files);
  const RunIndex index = options.trace.run ? session.find_run(*options.trace.run) : *session.first_to_show();
  const Run& run = session.run(index);
  if (!run.trace) throw bad_input("That run has no timeline, so there is nothing to try.");
  const Advisor advisor =
      advise(session.sweeps[index.sweep], run, std::make_shared<const Trace>(unpack_trace(*run.trace)),
             advice_options(options.trace));
  const Advice& advice = advisor.advice();
  if (options.rules.empty() && advice.findings.empty()) {
    std::cerr << wrapped(nothing_to_fix);
    return 0;
  }
  const Trial trial = make_trial(
      advisor, options.rules.empty() ? std::vector{advice.findings.front().rule} : options.rules, run.name);
  if (const std::string ending = file_ending(options.running.output); ending == ".yaml" || ending == ".yml") {
    write_file(options.running.output, write_experiment(trial.experiment));
    std::cerr << printable(
        fmt::format("Saved. Run it with: copyscope run {}\n", shell_word(options.running.output)));
    return 0;
  }
  return run_and_report(require_valid(trial.experiment, "The trial"), options.running, {},
                        advisor.has_own_profile() ? std::optional(advisor.profile()) : std::nullopt);
}

}  // namespace copyscope
