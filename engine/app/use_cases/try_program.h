// The use case behind `copyscope try -- PROGRAM`, and the window's "Try it" on a recording.
#pragma once

#include "engine/app/process/remote_link.h"
#include "engine/app/use_cases/trial_turns.h"

namespace copyscope {

struct TryRequest {
  TrialProgram program{};
  std::vector<std::string> fixes{};  ///< As plan_trials takes them.
  std::optional<DeviceProfile> profile{};
  bool wants_session = false;  ///< This takes one more run, which is recorded with the fixes.
  Launcher via{};
  std::optional<Nanoseconds> timeout{};  ///< For the launcher.
};

struct TryListener {
  std::function<void(const std::string& sentence)> on_news;
  /// Before each run but the first. `setting` is "no fix" or the names of the fixes.
  std::function<void(std::size_t done, std::size_t most, const std::string& setting, const char* activity)>
      on_run;
  std::function<void(const ProgramTrials& so_far)> on_turn{};
};

struct TriedProgram {
  ProgramTrials trials{};
  /// The recordings before and after, which open one above the other.
  Session session{};
};

/// Says how often the program may be run, before anything is known of it.
std::string words_on_runs(const TryRequest& request);

/// Throws an Error, or Stopped.
TriedProgram try_program(const TryRequest& request, const TryListener& listener, const std::stop_token& stop);

}  // namespace copyscope
