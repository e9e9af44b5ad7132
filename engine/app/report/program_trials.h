// The results of running a user's own program with and without its fixes, as a table and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/app/session/session.h"

namespace copyscope {

/// Whether a fix left the downloaded bytes and the exit code as they were.
enum class TrialResults { Same, Different, Unstable };

struct TrialTimes {
  Timing whole{};  ///< From the program's first CUDA call after start-up to its last.
  std::optional<Timing> iteration{};
};

struct ProgramTrial {
  std::string rule{};
  bool drops_a_wait = false;
  TrialTimes after{};
  std::optional<Nanoseconds> predicted{};
  std::optional<Nanoseconds> predicted_iteration{};
  TrialResults results = TrialResults::Same;
};

struct ProgramTrials {
  TrialTimes before{};
  std::vector<ProgramTrial> trials{};  ///< The last has the rule "all".
  Bytes compared_bytes = 0;
};

/// What all the fixes together did, in one sentence.
std::string program_trials_sentence(const ProgramTrials& tried);
/// The code of the diagnostic in which the recordings before and after keep that sentence.
constexpr const char* tried_on_program = "tried";
/// Empty unless the two are the recordings of one trial.
std::string sentence_of_trial(const Run& one, const Run& other);

std::string program_trials_text(const ProgramTrials& tried);
std::string program_trials_json(const ProgramTrials& tried);

}  // namespace copyscope
