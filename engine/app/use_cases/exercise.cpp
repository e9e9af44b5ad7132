#include "engine/app/use_cases/exercise.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/experiment/format/comments.h"
#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/verify/plan_checks.h"
#include "engine/experiment/verify/same_job.h"
#include "engine/prediction/model/profile.h"
#include "engine/prediction/model/simulator.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// Longer runs are not searched for races.
constexpr std::int64_t most_operations_to_judge = 1'000'000;

bool can_be_judged(const PlannedRun& run) {
  return run.refusal.empty() && run.shortening.cuts.empty() &&
         run.cost.operations <= most_operations_to_judge;
}

std::string exercise_device_text(const Exercise& exercise) {
  return exercise.device == Exercise::real_gpu ? "a real GPU" : "the simulated " + exercise.device;
}

Experiment experiment_of_run(const CheckedExperiment& checked, std::size_t run) {
  Experiment experiment = without_words(checked.experiment);
  experiment.description = checked.experiment.description;
  const Point& point = checked.runs.at(run).written;
  for (Parameter& parameter : experiment.parameters) {
    if (const auto own = std::ranges::find(point, parameter.name, &Setting::name); own->swept)
      parameter = {parameter.name, {own->exact_text()}};
  }
  std::vector<Step> steps;
  for (Step& step : experiment.steps) {
    if (step.kind != StepKind::Variant) steps.push_back(step);
    if (step.kind == StepKind::Variant && step.fields.text("name") == variant_of(point))
      std::ranges::move(step.steps, std::back_inserter(steps));
  }
  experiment.steps = std::move(steps);
  const std::vector<PlanBuffer> buffers = checked.program(run).frame.buffers;
  std::erase_if(experiment.buffers, [&](const Buffer& each) {
    return !std::ranges::find(buffers, each.name, &PlanBuffer::name)->used;
  });
  for (std::size_t i = experiment.parameters.size(); i-- > 0;) {
    if (!uses_parameter(experiment, experiment.parameters[i].name))
      experiment.parameters.erase(experiment.parameters.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return experiment;
}

/// Empty if the run does the job on the right device, however long it takes.
std::string why_it_does_not_count(const CheckedExperiment& experiment, std::size_t point, const Sweep& sweep,
                                  const Run& run) {
  const Exercise& exercise = *experiment.experiment.exercise;
  if (!run.time()) return "The run failed.";
  if (!can_be_judged(experiment.runs[point])) return "The run is too long for its results to be checked.";
  if (const std::string difference = job_difference(exercise, experiment.plan(point)); !difference.empty())
    return "This is not the same job. " + difference;
  if (run.has_diagnostic("race"))
    return "Two streams use the same bytes with nothing to order them, so the result can be wrong.";
  if (!run.sound()) return "The data came out wrong.";
  const bool is_on_device = exercise.device == Exercise::real_gpu
                                ? sweep.source == Source::Measured
                                : sweep.source == Source::Simulated &&
                                      sweep.profile == write_profile(load_profile(exercise.device));
  return is_on_device ? ""
                      : fmt::format("The target is for {}, and this run was on another device.",
                                    exercise_device_text(exercise));
}

}  // namespace

Experiment set_exercise(const CheckedExperiment& experiment, std::size_t run, const ExerciseTerms& terms) {
  if (terms.target <= 0) throw bad_input("The target must be a time above 0.");
  if (!can_be_judged(experiment.runs.at(run)))
    throw bad_input(
        fmt::format("An exercise must start from a run that is run whole, with at most {} operations.",
                    format_count(most_operations_to_judge)));
  const Plan plan = experiment.plan(run);
  for (const std::vector<PlanFault>& faults : {find_missing_data(plan), find_races(plan)}) {
    if (!faults.empty())
      throw bad_input("An exercise must start from a run that is right. " + faults.front().message);
  }
  Exercise exercise = exercise_with_job_of(plan);
  if (exercise.results.empty() && exercise.kernel_time + exercise.host_time == 0)
    throw bad_input("That run leaves no result in any buffer, so there is no job to keep.");
  exercise.target = terms.target;
  exercise.device = lower(trim(terms.device));
  if (exercise.device.starts_with("sim:")) exercise.device.erase(0, 4);
  if (exercise.device.empty() || exercise.device == "sim") exercise.device = default_profile;
  device_for(exercise);
  if (exercise.device != Exercise::real_gpu) {
    if (const Nanoseconds time = simulate(plan, load_profile(exercise.device)).length();
        time <= exercise.target)
      throw bad_input(
          fmt::format("That run takes {} on {}, and so meets the target already. Set a lower one.",
                      format_duration(static_cast<double>(time)), exercise_device_text(exercise)));
  }
  Experiment set = experiment_of_run(experiment, run);
  if (!terms.task.empty()) set.description = terms.task;
  set.explanation = terms.answer;
  set.exercise = std::move(exercise);
  return set;
}

std::string target_text(const Exercise& exercise) {
  return fmt::format("Reach {} or less on {}, with the same results.",
                     format_duration(static_cast<double>(exercise.target)), exercise_device_text(exercise));
}

std::string device_for(const Exercise& exercise) {
  if (exercise.device == Exercise::real_gpu) return "0";
  // A file that a student is given must not name a file to read.
  std::vector<std::string> known = bundled_profile_names();
  std::ranges::move(names_of(everyday_gpus()), std::back_inserter(known));
  known.emplace_back(Exercise::real_gpu);
  if (std::ranges::count(known, exercise.device) == 0)
    throw bad_input(fmt::format("An exercise cannot be for the device {}. {}", in_quotes(exercise.device),
                                suggestion(exercise.device, known)));
  return "sim:" + exercise.device;
}

Diagnostic judge_exercise(const CheckedExperiment& experiment, std::size_t point, const Sweep& sweep,
                          const Run& run) {
  const Nanoseconds target = experiment.experiment.exercise->target;
  if (const std::string reason = why_it_does_not_count(experiment, point, sweep, run); !reason.empty())
    return {Severity::Note, target_missed, "Not yet. " + reason};
  const Nanoseconds time = run.time()->median;
  const std::string took = format_duration(static_cast<double>(time));
  const std::string allowed = format_duration(static_cast<double>(target));
  if (time <= target)
    return {Severity::Note, target_met,
            fmt::format("Target met. The same job takes {}, and the target is {}.", took, allowed)};
  return {Severity::Note, target_missed,
          fmt::format("Not yet. The job is the same, but it takes {} and the target is {}.", took, allowed)};
}

}  // namespace copyscope
