#include "engine/app/use_cases/run_sweep.h"

#include <charconv>
#include <ctime>

#include <fmt/chrono.h>

#include "engine/app/use_cases/simulated_runner.h"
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
      runner.run(experiment, point, run, on_activity, stop);
      if (run.time()) add_plan_verdict(judge_plan(experiment, point), run);
    } catch (const Stopped&) {
      break;
    }
    for (const Problem& warning : experiment.warnings)
      run.diagnostics.push_back({Severity::Warning, "unused-parameter", warning.message});
    if (choice.annotate) choice.annotate(point, run);
    if (observer.on_run) observer.on_run(run);
    sweep.runs.push_back(std::move(run));
  }
  return sweep;
}

std::string timestamp_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

}  // namespace copyscope
