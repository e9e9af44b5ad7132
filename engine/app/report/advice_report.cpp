#include "engine/app/report/advice_report.h"

#include <cmath>

#include <fmt/core.h>

#include "engine/app/report/text_table.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string indented(const std::string& label, const std::string& text) {
  std::string lines = fmt::format("   {:10}", label);
  for (const char letter : wrapped(text, 87))
    lines += letter == '\n' ? "\n" + std::string(13, ' ') : std::string(1, letter);
  return lines.substr(0, lines.size() - 13);
}

}  // namespace

std::string saving_text(const Advice& advice, const Finding& finding) {
  if (finding.saving == 0) return "only moving less would help";
  if (finding.predicted.time + finding.saving != advice.unchanged.time)
    return fmt::format("then saves about {} more", time_text(finding.saving));
  return fmt::format("saves about {} of {} ({})", time_text(finding.saving), time_text(advice.unchanged.time),
                     format_percent(ratio(finding.saving, advice.unchanged.time)));
}

std::string prediction_text(const Advice& advice, const Prediction& prediction) {
  return fmt::format("{}{}; replay error {:.1f}%", time_text(prediction.time),
                     prediction.untraced ? ", or " + time_text(*prediction.untraced) + " untraced" : "",
                     100 * std::abs(advice.replay_error));
}

std::string place_text(const Finding& finding) {
  return finding.site + (finding.range.empty()
                             ? ""
                             : (finding.site.empty() ? "In the range " : ", in the range ") + finding.range);
}

std::vector<std::pair<std::string, std::string>> finding_parts(const Advice& advice, const Finding& finding) {
  std::vector<std::pair<std::string, std::string>> parts{
      {"Change", finding.fix.change},
      {"Where", place_text(finding)},
      {"Assumes", finding.fix.assumes},
      {"One-off", finding.fix.one_off},
      {"Predicted", finding.saving == 0 ? "" : prediction_text(advice, finding.predicted)}};
  std::erase_if(parts, [](const auto& part) { return part.second.empty(); });
  return parts;
}

std::string basis_text(const Advice& advice) {
  const std::optional<Nanoseconds> untraced = advice.unchanged.untraced;
  return advice.basis + (untraced
                             ? fmt::format(" Tracing slowed this run: as it is, expect about {} untraced.",
                                           time_text(*untraced))
                             : "");
}

std::string advice_report(const Advice& advice) {
  std::string text =
      advice.findings.empty() ? '\n' + wrapped(nothing_to_fix) : "\nFindings, the largest saving first:\n";
  int number = 0;
  for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
    if (list == &advice.later && !list->empty()) text += "\nAfter that:\n";
    for (const Finding& finding : *list) {
      text += fmt::format("\n{}. {} [{}]: {}\n", ++number, finding.fix.title, finding.rule,
                          saving_text(advice, finding));
      text += indented("What", finding.fix.happened);
      for (const auto& [label, part] : finding_parts(advice, finding)) text += indented(label, part);
    }
  }
  text += '\n';
  if (advice.together)
    text += fmt::format("All of them together: {}.\n", prediction_text(advice, *advice.together));
  for (const std::string& note : advice.notes) text += wrapped(note);
  text += wrapped(basis_text(advice));
  return printable(text);
}

}  // namespace copyscope
