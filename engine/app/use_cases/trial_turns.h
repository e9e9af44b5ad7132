// Runs a program with and without each fix, in turns, until the differences are clear.
#pragma once

#include <functional>

#include "engine/app/report/program_trials.h"
#include "engine/app/use_cases/trial_run.h"

namespace copyscope {

struct RunCounts {
  std::size_t fewest = 0;
  std::size_t most = 0;
};
/// How often run_trials will run the program.
RunCounts run_counts(const TrialPlan& plan);
/// The most of any plan for which so many fixes are named. With 0 it may have them all.
std::size_t most_runs_of_any_plan(std::size_t named_fixes = 0);

/// `run_once` runs the program. Throws an Error if the library does not reach it, or if it fails with no fix.
/// `on_turn` gets the results so far after each turn.
ProgramTrials run_trials(const TrialPlan& plan,
                         const std::function<TrialRun(const BoostSetting&, TrialPurpose)>& run_once,
                         const std::function<void(const ProgramTrials&)>& on_turn = {});

}  // namespace copyscope
