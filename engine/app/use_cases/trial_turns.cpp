#include "engine/app/use_cases/trial_turns.h"

#include <algorithm>

#include <fmt/core.h>

#include "profiling/base/error.h"

namespace copyscope {
namespace {

/// With fewer times than this, the quartiles of two equal programs are often apart by chance.
constexpr std::size_t fewest_turns = 5;
/// A difference that is still unclear after this many is too small to matter.
constexpr std::size_t most_turns = 15;

/// What the runs with one setting have shown.
struct SettingRuns {
  std::vector<Nanoseconds> times;
  std::vector<Nanoseconds> iterations;
  bool differs = false;

  TrialTimes summary() const {
    return {summarize(times),
            iterations.size() == times.size() ? std::optional(summarize(iterations)) : std::nullopt};
  }
};

/// The setting with no fix comes first. Two trials that have the same setting share its runs.
std::map<BoostSetting, SettingRuns> settings_of(const TrialPlan& plan) {
  std::map<BoostSetting, SettingRuns> settings{{BoostSetting(), {}}};
  for (const PlannedTrial& trial : plan.trials) settings.try_emplace(trial.setting);
  return settings;
}

/// One run with no fix gives the results to expect. Then each setting has one for its results, and its turns.
std::size_t runs_for(std::size_t settings, std::size_t turns) {
  return 1 + settings * (1 + turns);
}

/// What a fix removes, such as pageable copies, is what varies most from run to run. So the saving is taken
/// from the time of the run that it was worked out for, unless that run was unlike these, as a cold start is.
std::optional<Nanoseconds> less_saving(const std::optional<Timing>& before,
                                       std::optional<Nanoseconds> recorded,
                                       std::optional<Nanoseconds> saving) {
  if (!before || !saving) return std::nullopt;
  constexpr double unlike = 1.5;
  const double times = ratio(recorded.value_or(0), before->median);
  const Nanoseconds time = times > 1 / unlike && times < unlike ? *recorded : before->median;
  return *saving < time ? std::optional(time - *saving) : std::nullopt;
}

ProgramTrials results_of(const TrialPlan& plan, const std::map<BoostSetting, SettingRuns>& settings,
                         Bytes compared_bytes) {
  const SettingRuns& plain = settings.at({});
  ProgramTrials tried{.before = plain.summary(), .compared_bytes = compared_bytes};
  for (const PlannedTrial& planned : plan.trials) {
    const SettingRuns& runs = settings.at(planned.setting);
    ProgramTrial& trial = tried.trials.emplace_back(ProgramTrial{
        .rule = planned.rule,
        .drops_a_wait = planned.setting.drops_wait_of_free,
        .after = runs.summary(),
        .predicted = less_saving(tried.before.whole, plan.recorded_time, planned.saving),
        .predicted_iteration =
            less_saving(tried.before.iteration, plan.recorded_iteration, planned.iteration_saving)});
    if (runs.differs) trial.results = TrialResults::Different;
    if (plain.differs) trial.results = TrialResults::Unstable;
  }
  return tried;
}

}  // namespace

RunCounts run_counts(const TrialPlan& plan) {
  const std::size_t settings = settings_of(plan).size();
  return {runs_for(settings, fewest_turns), runs_for(settings, most_turns)};
}

std::size_t most_runs_of_any_plan(std::size_t named_fixes) {
  const std::size_t known = safe_boost_setting().fixes.size();
  const std::size_t fixes = named_fixes == 0 ? known : std::min(named_fixes, known);
  // The settings are no fix, each fix alone and, if there are several, all of them.
  return runs_for(1 + fixes + (fixes > 1 ? 1 : 0), most_turns);
}

ProgramTrials run_trials(const TrialPlan& plan,
                         const std::function<TrialRun(const BoostSetting&, TrialPurpose)>& run_once,
                         const std::function<void(const ProgramTrials&)>& on_turn) {
  const auto checked_run = [&](const BoostSetting& setting, TrialPurpose purpose) {
    const TrialRun run = run_once(setting, purpose);
    if (run.time) return run;
    if (run.exit_code != 0) {
      throw run_failed(
          fmt::format("The program exited with code {} before it used the GPU. To see why, use: copyscope "
                      "boost -- PROGRAM",
                      run.exit_code));
    }
    throw run_failed(
        "The boost library saw none of the program's CUDA calls, so no fix can be applied to it. The program "
        "may clear LD_PRELOAD, or leave its work to a process that outlives it.");
  };
  const TrialRun expected = checked_run({}, TrialPurpose::Hashing);
  if (expected.exit_code != 0) {
    throw run_failed(fmt::format(
        "The program exited with code {} when it was run again with no fix, so nothing was tried.",
        expected.exit_code));
  }

  std::map<BoostSetting, SettingRuns> settings = settings_of(plan);
  const SettingRuns& plain = settings.at({});
  for (auto& [setting, runs] : settings) {
    const TrialRun run = checked_run(setting, TrialPurpose::Hashing);
    runs.differs = run.exit_code != expected.exit_code || run.download_hash != expected.download_hash;
  }
  const auto is_clear = [&](const auto& each) {
    return &each.second == &plain || !summarize(each.second.times).too_close_to_call(summarize(plain.times));
  };
  for (std::size_t turn = 0; turn < most_turns; ++turn) {
    if (turn >= fewest_turns && std::ranges::all_of(settings, is_clear)) break;
    for (auto& [setting, runs] : settings) {
      const TrialRun run = checked_run(setting, TrialPurpose::Timing);
      runs.differs = runs.differs || run.exit_code != expected.exit_code;
      runs.times.push_back(*run.time);
      if (run.iteration) runs.iterations.push_back(*run.iteration);
    }
    if (on_turn) on_turn(results_of(plan, settings, expected.downloaded_bytes));
  }

  return results_of(plan, settings, expected.downloaded_bytes);
}

}  // namespace copyscope
