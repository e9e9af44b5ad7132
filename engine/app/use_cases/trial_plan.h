// Which of a recording's findings the boost library can apply to the program itself, and what they should
// save.
#pragma once

#include <set>

#include "engine/prediction/advice/advisor.h"

namespace copyscope {

/// How the library is set for a run.
struct BoostSetting {
  std::set<std::string> fixes{};  ///< As COPYSCOPE_BOOST_WITHOUT names them.
  bool drops_wait_of_free = false;

  auto operator<=>(const BoostSetting&) const = default;
};
/// Every fix that cannot change a program's results.
BoostSetting safe_boost_setting();

/// Whether the library has a fix that follows this finding.
bool can_be_applied(const Finding& finding);

struct PlannedTrial {
  std::string rule{};
  BoostSetting setting{};
  std::optional<Nanoseconds> saving{};
  std::optional<Nanoseconds> iteration_saving{};  ///< In the main loop.
};

struct TrialPlan {
  std::vector<PlannedTrial> trials{};  ///< The last has the rule "all".
  /// The rules of the findings that only a change to the source can follow.
  std::vector<std::string> not_applicable{};
  /// How many launches come before each iteration of the main loop, and how many there are in all. The first
  /// is empty if the iterations cannot be known by their launches.
  std::vector<std::int64_t> launches_before_iterations{};
  std::int64_t launches = 0;
  /// What the library's clock would have shown for the recorded run, with no tracer. The savings are of
  /// these.
  std::optional<Nanoseconds> recorded_time{};
  std::optional<Nanoseconds> recorded_iteration{};
};

/// `named` are keys or rules. With none, every fix that keeps the program's waits is tried. Throws an Error
/// if one that is named is not a finding, or cannot be tried.
TrialPlan plan_trials(const Advisor& advisor, const std::vector<std::string>& named);

}  // namespace copyscope
