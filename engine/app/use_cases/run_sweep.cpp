#include "engine/app/use_cases/run_sweep.h"

#include <charconv>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>

#include "engine/app/use_cases/exercise.h"
#include "engine/app/use_cases/simulated_runner.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/format/yaml.h"
#include "engine/experiment/verify/forewarn.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

void add_plan_verdict(const PlanVerdict& verdict, Run& run) {
  if (const Bytes seen = run.devices.empty() ? 0 : run.devices.front().upload.bytes.value_or(0);
      run.trace && seen < verdict.least_migrated) {
    run.diagnostics.push_back({Severity::Warning, "no-migrations",
                               fmt::format("CUPTI reported only {} of the {} of page migrations, so the "
                                           "timeline and its totals lack the rest.",
                                           format_size(seen), format_size(verdict.least_migrated))});
  }
  if (!verdict.complete) run.verified = false;
  run.diagnostics.insert(run.diagnostics.end(), verdict.diagnostics.begin(), verdict.diagnostics.end());
}

void run_whole(const CheckedExperiment& experiment, std::size_t point, Runner& runner, Run& run,
               const OnActivity& on_activity, const std::stop_token& stop) {
  runner.run(experiment, point, run, on_activity, stop);
  if (run.time()) add_plan_verdict(judge_plan(experiment, point), run);
}

/// The run gets the longest part's timeline, and the time and the traffic of the whole.
void run_in_parts(const CheckedExperiment& experiment, std::size_t point, Runner& runner, Run& run,
                  const OnActivity& on_activity, const std::stop_token& stop) {
  const Shortening& shortening = experiment.runs[point].shortening;
  const Run blank = run;
  double time = 0;
  double upload = 0;
  double download = 0;
  for (std::size_t part = 0; part < shortening.parts(); ++part) {
    run = blank;
    const CheckedExperiment own = experiment.part(point, part);
    const OnActivity on_part = [&](std::string_view activity) {
      on_activity(fmt::format("{} part {} of {}", activity, part + 1, shortening.parts()));
    };
    runner.run(own, 0, run, on_part, stop);
    if (!run.sound()) {
      run.samples.clear();
      return;
    }
    time += shortening.weight(part) * static_cast<double>(run.time()->median);
    upload += shortening.weight(part) * static_cast<double>(run.traffic.upload);
    download += shortening.weight(part) * static_cast<double>(run.traffic.download);
    if (part + 1 < shortening.parts()) continue;
    PlanVerdict verdict = judge_plan(own, 0);
    // What the chunks that were left out would have moved is missing from a part, and not from the run.
    if (std::ranges::any_of(shortening.cuts, &LoopCut::is_of_chunks) && !own.program(0).expect_incomplete) {
      verdict.complete = true;
      std::erase_if(verdict.diagnostics, [](const Diagnostic& each) { return each.code == "incomplete"; });
    }
    add_plan_verdict(verdict, run);
  }
  const auto of_part = static_cast<double>(run.time()->median);
  // Noise cannot make the whole shorter than its part, and no time is longer than a session can hold.
  time = std::clamp(time, of_part, std::max(of_part, 2 * static_cast<double>(limits::extrapolated_time)));
  // The samples keep their spread, but one hiccup in a short part must not be scaled up with it.
  constexpr double slowest_sample = 1.1;
  for (Nanoseconds& sample : run.samples)
    sample =
        std::llround(time * std::min(slowest_sample, static_cast<double>(sample) / std::max(1.0, of_part)));
  run.traffic = {std::llround(std::max(0.0, upload)), std::llround(std::max(0.0, download))};
  run.traced_time.reset();
  run.diagnostics.push_back(
      {Severity::Note, "extrapolated",
       fmt::format("It is too long to run whole, so its time is extrapolated from {} parts. The timeline, "
                   "its totals and the findings are of the longest, which has {} and takes {}.",
                   shortening.parts(), describe_cuts(shortening), format_duration(of_part))});
}

}  // namespace

ChosenRunner choose_runner(std::string_view device, const WorkerOptions& options, const std::stop_token& stop,
                           const std::optional<DeviceProfile>& stand_in) {
  const std::string choice = lower(trim(device));
  if (choice == "sim" || choice.starts_with("sim:")) {
    return {std::make_unique<SimulatedRunner>(choice == "sim"
                                                  ? stand_in.value_or(load_profile(default_profile))
                                                  : load_profile(std::string(trim(device).substr(4))))};
  }
  int ordinal = 0;
  if (choice != "auto") {
    const auto [end, error] = std::from_chars(choice.data(), choice.data() + choice.size(), ordinal);
    if (error != std::errc() || end != choice.data() + choice.size() || ordinal < 0) {
      throw bad_input(fmt::format("{} is not a device. Use auto, a GPU's number, sim or sim:PROFILE.",
                                  in_quotes(device)));
    }
  }
  try {
    return {open_gpu(ordinal, options, stop)};
  } catch (const Unreachable&) {
    throw;
  } catch (const Error& error) {
    std::string reason = error.what();
    if (reason.ends_with('.')) reason.pop_back();
    if (choice != "auto")
      throw Error(error.failure(), fmt::format("GPU {} cannot be used: {}.", ordinal, reason));
    DeviceProfile profile = stand_in.value_or(load_profile(default_profile));
    std::string notice =
        fmt::format("No GPU can be used: {}. The results are simulated from a profile of {}.", reason,
                    profile.device.name);
    return {std::make_unique<SimulatedRunner>(std::move(profile)), std::move(notice)};
  }
}

Sweep run_sweep(const CheckedExperiment& experiment, Runner& runner, const SweepObserver& observer,
                const std::stop_token& stop) {
  return run_points(experiment, runner,
                    {experiment.runs.size(), [](const Sweep& so_far) { return so_far.runs.size(); }},
                    observer, stop);
}

Sweep run_points(const CheckedExperiment& experiment, Runner& runner, const PointChoice& choice,
                 const SweepObserver& observer, const std::stop_token& stop) {
  if (experiment.experiment.exercise) device_for(*experiment.experiment.exercise);
  Sweep sweep = runner.blank_sweep();
  sweep.name = experiment.experiment.name.empty() ? "Untitled experiment" : experiment.experiment.name;
  sweep.experiment = write_experiment(experiment.experiment);
  sweep.started = timestamp_now();
  sweep.planned_runs = static_cast<std::int64_t>(choice.count);
  if (observer.on_start) observer.on_start(sweep);
  while (sweep.runs.size() < choice.count && !stop.stop_requested() && !runner.lost()) {
    const std::size_t point = choice.next(sweep);
    Run run{.name = experiment.run_name(point), .parameters = experiment.runs[point].point};
    const OnActivity on_activity = [&](std::string_view activity) {
      if (observer.on_activity) observer.on_activity(sweep.runs.size(), point, activity);
    };
    try {
      on_activity("starting");
      if (const PlannedRun& planned = experiment.runs[point]; !planned.refusal.empty()) {
        run.diagnostics.push_back({Severity::Error, "past-limit", planned.refusal});
      } else if (planned.shortening.cuts.empty()) {
        run_whole(experiment, point, runner, run, on_activity, stop);
      } else {
        run_in_parts(experiment, point, runner, run, on_activity, stop);
      }
    } catch (const Stopped&) {
      break;
    }
    for (const Problem& warning : experiment.warnings)
      run.diagnostics.push_back({Severity::Warning, "unused-parameter", warning.message});
    if (experiment.experiment.exercise)
      run.diagnostics.push_back(judge_exercise(experiment, point, sweep, run));
    if (choice.annotate) choice.annotate(point, run);
    if (observer.on_run) observer.on_run(run);
    sweep.runs.push_back(std::move(run));
  }
  return sweep;
}

std::string timestamp_of(std::int64_t seconds_since_1970) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(seconds_since_1970));
}

std::string timestamp_now() {
  return timestamp_of(std::time(nullptr));
}

}  // namespace copyscope
