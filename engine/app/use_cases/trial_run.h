// One run of a user's program for `copyscope try`. It gets no input, and its output is kept from the
// terminal.
#pragma once

#include <stop_token>

#include "engine/app/session/session.h"
#include "engine/app/use_cases/trial_plan.h"

namespace copyscope {

struct TrialProgram {
  std::vector<std::string> command{};
  std::string directory{};  ///< By default ours.
};

/// With a setting, the boost library is in the program too. Throws an Error, with the end of the program's
/// output, if it fails or does no GPU work. Throws Stopped.
Sweep record_for_trials(const TrialProgram& program, const std::optional<BoostSetting>& setting,
                        const std::stop_token& stop);

struct TrialRun {
  int exit_code = 0;
  std::optional<Nanoseconds> time{};       ///< There is none if the library saw no CUDA call.
  std::optional<Nanoseconds> iteration{};  ///< The median one.
  std::uint64_t download_hash = 0;
  Bytes downloaded_bytes = 0;
};

/// Hashing takes time, so a run is good for its times or for its hash, and not for both.
enum class TrialPurpose { Timing, Hashing };

/// Runs it with the boost library. Throws an Error if it cannot be started, or Stopped.
TrialRun run_for_trial(const TrialProgram& program, const TrialPlan& plan, const BoostSetting& setting,
                       TrialPurpose purpose, const std::stop_token& stop);

}  // namespace copyscope
