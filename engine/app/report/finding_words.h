// A finding in words. Each change is complete enough to be followed to the letter.
#pragma once

#include "engine/prediction/advice/finding.h"

namespace copyscope {

struct FindingWords {
  std::string title{};
  std::string happened{};
  /// For a checked finding, what to do. For a conditional one, what to do if the answer is yes.
  std::string change{};
  std::string question{};  ///< To be answered with yes or no. Empty for a checked finding, as `if_not` is.
  std::string if_not{};
  std::string assumes{};
  std::string one_off{};  ///< Empty if there is no such cost.

  /// The change for each answer. It commands only if the finding is checked, or has been answered.
  std::string advice(std::optional<bool> answer) const;
};

FindingWords words_of(const Advice& advice, const Finding& finding);
/// What its fix does, as a name for a preview or a trial.
std::string action_of(const Advice& advice, const Finding& finding);
/// Why one of Advice::not_advised is not.
std::string refusal_of(const Advice& advice, const Finding& finding);

}  // namespace copyscope
