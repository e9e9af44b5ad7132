#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/use_cases/exercise.h"
#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/text.h"

namespace copyscope {

int exercise_command(const ExerciseOptions& options) {
  if (output_kind_of(options.output) != OutputKind::Experiment)
    throw bad_input("An exercise is an experiment file, so name a .yaml file.");
  const Destination destination(options.output, OutputKind::Experiment, {options.experiment});
  Opened opened = open_file_at_terminal({options.experiment});
  if (opened.session.experiment.empty()) throw bad_input("A trace has no experiment to set as an exercise.");
  for (const std::string& setting : options.settings) apply_setting(opened.experiment, setting);
  const CheckedExperiment experiment = require_valid(std::move(opened.experiment), options.experiment);
  const std::int64_t runs = std::ssize(experiment.runs);
  const std::int64_t run = options.run.value_or(runs == 1 ? 1 : 0);
  if (run < 1 || run > runs)
    throw bad_input(fmt::format("The experiment has {}. Say which one the students start from, with --run N.",
                                counted(runs, "run")));
  const Experiment exercise = set_exercise(
      experiment, run - 1,
      {parse_as(Dimension::Duration, options.target), options.device, options.task, options.answer});
  const Written written = destination.write(text_filler(write_experiment(exercise)));
  tell(fmt::format("{}\nMark an answer with: copyscope run ANSWER.yaml --exercise {}\n{}",
                   target_text(*exercise.exercise), shell_word(written.path.string()), written.notice));
  return 0;
}

}  // namespace copyscope
