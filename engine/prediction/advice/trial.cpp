#include "engine/prediction/advice/trial.h"

#include <cmath>

#include <fmt/core.h>

#include "engine/experiment/format/check.h"
#include "engine/experiment/format/limits.h"
#include "engine/prediction/advice/replay_steps.h"
#include "engine/prediction/replay/playback.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// The positions among the lead process's calls of the first that issues work in a stage, and of the one
/// after the last. Outside the loops, and in an experiment, that is all of the work.
std::pair<std::size_t, std::size_t> working_calls(const Structure& structure, Stage stage) {
  const ProcessStructure& lead = structure.lead();
  if (stage != outside_loops) {
    const Loop& loop = lead.loops[stage];
    return {lead.calls_before(structure.trace(), loop.issued[loop.warm_up]),
            lead.calls_before(structure.trace(), loop.issued.back())};
  }
  const auto issues = [&](EventId call) { return structure.dependencies().first_work(call) != none; };
  const auto first = std::ranges::find_if(lead.calls, issues);
  return {first - lead.calls.begin(),
          std::ranges::find_if(lead.calls.rbegin(), std::make_reverse_iterator(first), issues).base() -
              lead.calls.begin()};
}

/// With no tracer, and with none of the calls outside the subject.
Replay for_trial(Replay replay) {
  replay.windows = 0;
  for (ReplayCall& call : replay.calls) {
    leave_out_tracer(call, replay.profile);
    call.window = none;
    if (call.stage != no_stage || call.waits()) continue;
    call.removed = true;
    call.pause = 0;
    call.faults = {};
  }
  return replay;
}

std::size_t count_steps(const std::vector<Step>& steps) {
  std::size_t count = steps.size();
  for (const Step& step : steps) count += count_steps(step.steps);
  return count;
}

}  // namespace

Trial make_trial(const Advisor& advisor, const std::vector<std::string>& chosen,
                 const std::vector<std::string>& titles, std::string_view trace_name) {
  constexpr std::size_t most_calls = 50'000;
  constexpr double most_operations = 1e6;
  const std::vector<const Finding*> findings = advisor.involved(chosen);
  if (std::ranges::count(findings, Form::MendLink, &Finding::form) > 0)
    throw bad_input("No experiment can fix a slow link. `copyscope doctor` examines it.");
  if (std::ranges::any_of(findings, [](const Finding* each) {
        return each->form == Form::CatchUp || each->form == Form::HideCommunication;
      }))
    throw bad_input(
        "An experiment runs on one GPU, so it cannot try what ranks do together. Choose another finding.");
  const ProcessStructure& lead = advisor.structure().lead();
  const EventColumns& events = advisor.structure().trace().columns();
  const auto [first, end] =
      working_calls(advisor.structure(), findings.empty() ? outside_loops : findings.front()->stage);
  if (first >= end) throw bad_input("The trace has no calls that issue work, so it cannot be tried.");
  for (std::size_t count = std::min(most_calls, end - first); count > 0; count /= 2) {
    const Interval stretch{events.start[lead.calls[first]], events.start[lead.calls[first + count - 1]] + 1};
    Trial trial{{.name = titles.size() == 1 ? "Imitation: " + titles.front()
                                            : fmt::format("Imitation of {} fixes", titles.size())}};
    Experiment& experiment = trial.experiment;
    BufferNeeds buffers;
    for (const bool after : {false, true}) {
      const Replay replay =
          for_trial(advisor.fixed(after ? chosen : std::vector<std::string>(), lead, stretch));
      (after ? trial.after : trial.before) = std::llround(play(replay, Tracer::AsRecorded).time);
      experiment.steps.push_back({StepKind::Variant,
                                  {{{"name", after ? "after" : "before"}}},
                                  fold_steps(steps_of_replay(replay, buffers))});
    }
    if (count_steps(experiment.steps) > limits::steps) continue;
    for (const auto& [name, need] : buffers)
      experiment.buffers.push_back(
          {name, {{{"memory", need.first}, {"size", format_exact({Dimension::Size, need.second})}}}});
    experiment.description = fmt::format("The copies, waits and kernel times of {}{}, before and after: {}.",
                                         first + count < end ? "the first part of " : "",
                                         in_quotes(trace_name), join_words(titles, "and"));
    experiment.explanation =
        "This imitation takes {time: before} before the fix and {time: after} after it, which is "
        "{ratio: before / after} as fast. " +
        std::string(imitation_mark);
    const CheckedExperiment checked = check_experiment(experiment);
    if (checked.problems.empty() && checked.runs.front().cost.operations <= most_operations) return trial;
    if (count == 1 && !checked.problems.empty())
      throw bad_input("The trace does not fit an experiment. " + checked.problems.front().message);
  }
  throw bad_input("The trace does not fit an experiment: one of its calls issues too much.");
}

}  // namespace copyscope
