#include "engine/app/report/program_trials.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/app/report/text_table.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

const char* word_for(TrialResults results) {
  switch (results) {
    case TrialResults::Same: return "same";
    case TrialResults::Different: return "different";
    case TrialResults::Unstable: break;
  }
  return "unstable";
}

std::string measured_cell(const std::optional<Timing>& time) {
  return time ? fmt::format("{} ± {}", time_text(time->median), format_percent(time->spread())) : "";
}

std::string predicted_cell(std::optional<Nanoseconds> time) {
  return time ? time_text(*time) : "";
}

std::string speed_against(const Timing& before, const Timing& after) {
  if (after.too_close_to_call(before)) return "about as fast";
  if (after.median < before.median)
    return format_significant(ratio(before.median, after.median)) + " times as fast";
  return format_significant(ratio(after.median, before.median)) + " times as slow";
}

std::string words_on_results(const ProgramTrials& tried) {
  const auto has = [&](TrialResults results) {
    return std::ranges::count(tried.trials, results, &ProgramTrial::results) > 0;
  };
  if (has(TrialResults::Unstable))
    return "The program's results differ from one run to the next with no fix, so they cannot be compared.";
  const std::string compared =
      tried.compared_bytes == 0
          ? "Only the exit code was compared, as the program makes no download that can be checked."
          : fmt::format("The exit code and {} of downloads were compared.",
                        format_size(tried.compared_bytes));
  if (has(TrialResults::Different)) return "Do not use a fix whose results are different. " + compared;
  return "The results were the same. " + compared;
}

}  // namespace

std::string program_trials_sentence(const ProgramTrials& tried) {
  const ProgramTrial& all = tried.trials.back();
  const char* results = tried.compared_bytes == 0 ? "with the same exit code" : "with the same results";
  if (all.results == TrialResults::Different) results = "but its results are different";
  if (all.results == TrialResults::Unstable)
    results = "and its results differ from run to run even with no fix";
  return fmt::format("With the {} the program's CUDA work is {}, {} against {}, {}.",
                     tried.trials.size() == 2 ? "fix" : "fixes",
                     speed_against(tried.before.whole, all.after.whole), time_text(all.after.whole.median),
                     time_text(tried.before.whole.median), results);
}

std::string sentence_of_trial(const Run& one, const Run& other) {
  const auto sentence_of = [](const Run& run) {
    const auto found = std::ranges::find(run.diagnostics, tried_on_program, &Diagnostic::code);
    return found == run.diagnostics.end() ? "" : found->message;
  };
  return sentence_of(one) == sentence_of(other) ? sentence_of(one) : "";
}

std::string program_trials_text(const ProgramTrials& tried) {
  const ProgramTrial& all = tried.trials.back();
  std::vector<TextRow> rows{
      {"Fix", "Measured", "Predicted", "An iteration", "Predicted", "Speed", "Results"},
      {"none", measured_cell(tried.before.whole), "", measured_cell(tried.before.iteration), "", "", ""}};
  for (const ProgramTrial& trial : tried.trials) {
    rows.push_back({trial.rule + (trial.drops_a_wait ? ", with no wait in a free" : ""),
                    measured_cell(trial.after.whole), predicted_cell(trial.predicted),
                    measured_cell(trial.after.iteration), predicted_cell(trial.predicted_iteration),
                    speed_against(tried.before.whole, trial.after.whole), word_for(trial.results)});
  }
  return wrapped(fmt::format("With all these fixes the program's CUDA work is {}. {}",
                             speed_against(tried.before.whole, all.after.whole), words_on_results(tried))) +
         '\n' + format_table(rows, "lrrrrll", 1) + '\n' +
         wrapped(fmt::format(
             "Each time is the median of {}, without CUDA's start-up. Predictions are from the recording.",
             counted(tried.before.whole.samples, "run")));
}

std::string program_trials_json(const ProgramTrials& tried) {
  using nlohmann::ordered_json;
  const auto median_of = [](const std::optional<Timing>& time) {
    return time ? ordered_json(time->median) : ordered_json();
  };
  const auto range_of = [](const Timing& time) {
    return ordered_json{{"low", time.low}, {"high", time.high}};
  };
  ordered_json trials = ordered_json::array();
  for (const ProgramTrial& trial : tried.trials) {
    trials.push_back({{"rule", trial.rule},
                      {"before_ns", tried.before.whole.median},
                      {"after_ns", trial.after.whole.median},
                      {"predicted_ns", trial.predicted},
                      {"results", word_for(trial.results)},
                      {"before_range_ns", range_of(tried.before.whole)},
                      {"after_range_ns", range_of(trial.after.whole)},
                      {"before_iteration_ns", median_of(tried.before.iteration)},
                      {"after_iteration_ns", median_of(trial.after.iteration)},
                      {"predicted_iteration_ns", trial.predicted_iteration},
                      {"drops_a_wait", trial.drops_a_wait}});
  }
  const ordered_json whole{{"format", 1},
                           {"samples", tried.before.whole.samples},
                           {"compared_bytes", tried.compared_bytes},
                           {"trials", trials}};
  return whole.dump(2) + '\n';
}

}  // namespace copyscope
