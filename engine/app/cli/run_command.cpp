#include <algorithm>
#include <iostream>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/report/json_report.h"
#include "engine/app/report/text_report.h"
#include "engine/app/use_cases/exercise.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/record_program.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/app/use_cases/tune.h"
#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/verify/forewarn.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

Sweep run_with_progress(const CheckedExperiment& experiment, const RunOptions& options,
                        const std::optional<DeviceProfile>& profile, const std::stop_token& stop) {
  const std::optional<Exercise>& exercise = experiment.experiment.exercise;
  if (exercise)
    std::cerr << printable(wrapped(experiment.experiment.description + ' ' + target_text(*exercise)));
  const std::string device = exercise && options.device == "auto" ? device_for(*exercise) : options.device;
  const ChosenRunner chosen = choose_runner(device, worker_options(options.reach), stop, profile);
  if (!chosen.fallback_notice.empty()) std::cerr << printable(chosen.fallback_notice) << '\n';
  ProgressBar bar(options.tune ? tuning_runs(experiment.runs.size()) : experiment.runs.size());
  const SweepObserver observer{
      .on_activity = [&](std::size_t done, std::size_t point,
                         std::string_view activity) { bar.show(done, experiment.run_name(point), activity); },
      .on_predicting = [&](double done) { bar.show_share(done, "Simulating every point"); }};
  return options.tune ? tune(experiment, *chosen.runner, profile, observer, stop)
                      : run_sweep(experiment, *chosen.runner, observer, stop);
}

/// Findings can take long, and Ctrl-C must not cost the runs that are still to be printed.
std::optional<AdviceByRun> findings_unless_stopped(Session& session, const std::stop_token& stop) try {
  if (stop.stop_requested()) return std::nullopt;
  return with_progress(
      "Studying the runs", [&](const Task& task) { return advise_all(session, {}, task); }, stop);
} catch (const Stopped&) {
  return std::nullopt;
}

}  // namespace

WorkerOptions worker_options(const ReachOptions& reach) {
  if (!reach.via.empty()) launcher_words(reach.via);
  return {.timeout = reach.timeout.empty() ? std::nullopt
                                           : std::optional(parse_recording_time("--timeout", reach.timeout)),
          .via = {reach.via, [](std::string_view line) { std::cerr << printable(line) << '\n'; },
                  [agreed = reach.install](std::string_view question, const std::stop_token& stop) {
                    return agreed || ask_yes_or_no(question, stop);
                  }}};
}

int run_command(const RunOptions& options) {
  Opened opened = open_file_at_terminal({options.experiment});
  if (opened.session.experiment.empty())
    throw bad_input(
        fmt::format("{0} is a trace, and has no experiment to run. See it with: copyscope report {0}",
                    options.experiment));
  Experiment& written = opened.experiment;
  for (const std::string& setting : options.settings) apply_setting(written, setting);
  if (!options.exercise.empty()) {
    written.exercise = open_file({options.exercise}).experiment.exercise;
    if (!written.exercise) throw bad_input(fmt::format("{} is not an exercise.", options.exercise));
  }
  const CheckedExperiment experiment = with_progress("Checking the experiment", [&](const Task& /*task*/) {
    return require_valid(std::move(written), options.experiment);
  });
  return run_and_report(
      experiment, options,
      run_destination(options, OutputKind::Session, {options.experiment, options.profile, options.exercise}),
      options.profile.empty() ? std::nullopt : std::optional(load_profile(options.profile)));
}

std::optional<Destination> run_destination(const RunOptions& options, OutputKind kind,
                                           std::vector<std::string> inputs) {
  if (options.output.empty()) return std::nullopt;
  inputs.push_back(options.device.substr(options.device.find(':') + 1));
  return Destination(options.output, kind, inputs);
}

int run_and_report(const CheckedExperiment& experiment, const RunOptions& options,
                   const std::optional<Destination>& destination, const std::optional<DeviceProfile>& profile,
                   const std::map<std::string, std::string>& view) {
  // Until the results are saved, neither Ctrl-C nor a closed pipe may end the program.
  std::optional<InterruptGuard> interrupt(std::in_place);
  constexpr double operations_for_a_quick_look = 300'000;
  if (std::vector<Problem> warnings = forewarn(experiment, operations_for_a_quick_look); !warnings.empty()) {
    for (Problem& warning : warnings) warning.message.insert(0, "Warning: ");
    std::cerr << printable(list_problems(options.experiment, warnings)) << '\n';
  }

  const Sweep sweep = run_with_progress(experiment, options, profile, interrupt->token());
  Session session{.experiment = sweep.experiment, .sweeps = {sweep}, .view = view};
  std::optional<Error> not_saved;
  try {
    if (destination && !sweep.runs.empty()) {
      const InterruptsHeld held;
      const Written written =
          with_progress("Saving", [&](const Task& task) { return destination->save_results(session, task); });
      tell(fmt::format("Saved {}. See it with: copyscope open {}\n{}", counted(std::ssize(sweep.runs), "run"),
                       shell_word(written.path.string()), written.notice));
    }
  } catch (const Error& error) {
    not_saved = error;
  }
  const std::optional<AdviceByRun> findings =
      options.json ? findings_unless_stopped(session, interrupt->token()) : AdviceByRun();
  if (!not_saved) interrupt.reset();

  std::cout << (options.json ? json_report(session, findings.value_or(AdviceByRun())) : text_report(session))
            << std::flush;
  if (options.tune)
    (options.json ? std::cerr : std::cout)
        << printable(tuning_summary(sweep, experiment.runs.size())) << '\n';
  if (not_saved) throw Error(*not_saved);

  const bool stopped = std::ssize(sweep.runs) < sweep.planned_runs;
  const auto failures = std::ranges::count_if(sweep.runs, &Run::failed);
  if (!sweep.runs.empty() && sweep.runs.back().has_diagnostic("connection-lost"))
    throw run_failed(fmt::format("The connection was lost after {} of {}.", sweep.runs.size() - 1,
                                 counted(sweep.planned_runs, "run")));
  if (stopped) throw run_failed("Stopped before the last run.");
  if (!findings) throw run_failed("Stopped before the findings were worked out.");
  if (experiment.experiment.exercise) {
    if (std::ranges::none_of(sweep.runs, [](const Run& run) { return run.has_diagnostic(target_met); }))
      throw run_failed("The exercise's target is not met.");
  } else if (failures > 0) {
    throw run_failed(fmt::format("{} of {} failed.", failures, counted(sweep.planned_runs, "run")));
  }
  return 0;
}

}  // namespace copyscope
