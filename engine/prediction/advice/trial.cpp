#include "engine/prediction/advice/trial.h"

#include <cmath>

#include <fmt/core.h>

#include "engine/experiment/format/check.h"
#include "engine/experiment/format/limits.h"
#include "engine/prediction/advice/replay_steps.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// With only these calls, of the first one's process, and no time before or after them.
Replay cut_to(Replay replay, std::size_t first, std::size_t last) {
  const std::uint32_t process = replay.threads[replay.calls[first].thread].process;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    ReplayCall& call = replay.calls[i];
    const bool outside =
        i < first || i > last || !call.in_scope || replay.threads[call.thread].process != process;
    call.removed = call.removed || outside;
    if (!outside && i != first) continue;
    call.think = 0;
    call.faults = {};
    call.prefetched = 0;
  }
  replay.ranges.clear();
  replay.last_work_end = replay.stretch.end;
  return replay;
}

std::size_t count_steps(const std::vector<Step>& steps) {
  std::size_t count = steps.size();
  for (const Step& step : steps) count += count_steps(step.steps);
  return count;
}

}  // namespace

Trial make_trial(const Advisor& advisor, const std::vector<std::string>& rules, std::string_view trace_name) {
  constexpr std::size_t most_calls = 50'000;
  constexpr double most_operations = 1e6;
  const std::array replays{advisor.untraced(advisor.fixed({})), advisor.untraced(advisor.fixed(rules))};
  std::vector<std::string> titles;
  for (const Finding* finding : advisor.involved(rules)) {
    if (finding->rule == "slow-link")
      throw bad_input("No experiment can mend a slow link. `copyscope doctor` examines it.");
    titles.push_back(finding->action());
  }
  const auto [first, whole] = working_calls(replays[0]);
  for (std::size_t count = std::min(most_calls, whole - first + 1); count > 0; count /= 2) {
    Trial trial{
        {.name = titles.size() == 1 ? "Try: " + titles.front() : fmt::format("Try {} fixes", titles.size())}};
    Experiment& experiment = trial.experiment;
    BufferNeeds buffers;
    for (const bool after : {false, true}) {
      const Replay replay = cut_to(replays.at(after ? 1 : 0), first, first + count - 1);
      (after ? trial.after : trial.before) = std::llround(play(replay).time);
      experiment.steps.push_back({StepKind::Variant,
                                  {{{"name", after ? "after" : "before"}}},
                                  fold_steps(steps_of_replay(replay, buffers))});
    }
    if (count_steps(experiment.steps) > limits::steps) continue;
    for (const auto& [name, need] : buffers)
      experiment.buffers.push_back(
          {name, {{{"memory", need.first}, {"size", format_exact({Dimension::Size, need.second})}}}});
    experiment.description = fmt::format("The copies, waits and kernel times of {}{}, before and after: {}.",
                                         first + count <= whole ? "the first part of " : "",
                                         in_quotes(trace_name), join_words(titles, "and"));
    experiment.explanation = fmt::format(
        "Predicted from the trace, for these steps on its own GPU with no tracer: {} before and {} after, or "
        "{}× as fast.\nThese runs: {{time: before}} "
        "before and {{time: after}} after, or {{ratio: before / after}} as fast.",
        format_duration(static_cast<double>(trial.before)), format_duration(static_cast<double>(trial.after)),
        format_significant(ratio(trial.before, trial.after)));
    const CheckedExperiment checked = check_experiment(experiment);
    if (checked.problems.empty() && checked.runs.front().cost.operations <= most_operations) return trial;
    if (count == 1 && !checked.problems.empty())
      throw bad_input("The trace does not fit an experiment. " + checked.problems.front().message);
  }
  throw bad_input("The trace does not fit an experiment: one of its calls issues too much.");
}

}  // namespace copyscope
