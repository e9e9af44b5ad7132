#include "engine/app/report/advice_report.h"

#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "engine/app/report/job_report.h"
#include "engine/app/report/text_table.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string indented(const std::string& label, const std::string& text) {
  constexpr std::size_t margin = 13;
  constexpr std::size_t line_width = 100;
  std::string lines =
      fmt::format("{:{}}", "   " + label, margin) +
      boost::replace_all_copy(wrapped(text, line_width - margin), "\n", '\n' + std::string(margin, ' '));
  lines.resize(lines.size() - margin);
  return lines;
}

const char* doubt_text(Doubt doubt) {
  switch (doubt) {
    case Doubt::NoWork:
      return "the GPU did no work here. Record, or choose, a part of the program that uses it.";
    case Doubt::NoCalls:
      return "the trace lacks the calls behind the GPU's work. Record it again with CUDA's API traced, as "
             "`copyscope record` does.";
    case Doubt::MissingRecords:
      return "the trace lacks some records. Record a shorter stretch, with --duration or --range.";
    case Doubt::HiddenWork:
      return "the streams were busy with work that the trace does not show, such as host functions, whole "
             "graphs or another program's kernels. `copyscope record --arguments`, on a GPU that nothing "
             "else uses, shows all but host functions.";
    case Doubt::Communication:
      return "much of the time is in collectives, and the trace does not show what they wait for. Open the "
             "traces of all ranks together.";
    case Doubt::UnknownSizes:
      return "the trace does not have the sizes of its copies. Record it with a tracer that gives them.";
    case Doubt::IdleOnce:
      return "the GPU is idle for most of the time, but not for a reason that recurs. First allocations and "
             "the loading of kernels are paid once, so record several iterations after the warm-up.";
  }
  return "";
}

}  // namespace

std::string no_findings_text(const Advice& advice) {
  if (advice.doubt == Doubt::NoWork && !advice.is_program)
    return "There are no findings, as this run does not use the GPU.";
  return advice.doubt ? std::string("Cannot tell what is worth fixing: ") + doubt_text(*advice.doubt)
                      : "Nothing worth fixing: none of the fixes that Copyscope knows would save a "
                        "noticeable share of the time.";
}

std::string saving_text(const Advice& advice, const Finding& finding) {
  if (finding.saving == 0) return "only moving less would help";
  std::string saves = finding.is_counted() ? "saves about" : "would save about";
  if (finding.is_upper_bound()) saves = "could save up to";
  if (finding.is_later) saves.insert(0, "then ");
  const Nanoseconds whole = advice.unchanged.own_time();
  // A fix of what only every Nth iteration does leaves the typical one as it is.
  const double share_of_each = ratio(finding.iteration_saving.value_or(0), finding.iteration_time);
  const bool is_in_each = share_of_each > std::max(0.01, ratio(finding.saving, finding.stage_time) / 4);
  if (finding.is_later) {
    return is_in_each
               ? fmt::format("{} {} more of each iteration, and {} in all", saves,
                             time_text(finding.iteration_saving.value_or(0)), time_text(finding.saving))
               : fmt::format("{} {} more", saves, time_text(finding.saving));
  }
  const char* untraced = advice.unchanged.untraced ? ", untraced" : "";
  if (!is_in_each)
    return fmt::format("{} {} of {} ({}){}", saves, time_text(finding.saving), time_text(whole),
                       format_percent(ratio(finding.saving, whole)), untraced);
  return fmt::format("{} {} of each {} iteration ({}), and {} of {} in all{}", saves,
                     time_text(finding.iteration_saving.value_or(0)), time_text(finding.iteration_time),
                     format_percent(ratio(finding.iteration_saving.value_or(0), finding.iteration_time)),
                     time_text(finding.saving), time_text(whole), untraced);
}

std::string prediction_text(const Prediction& prediction) {
  return time_text(prediction.time) +
         (prediction.untraced ? ", or " + time_text(*prediction.untraced) + " untraced" : "");
}

std::string safety_text(const Finding& finding) {
  if (finding.is_checked()) return "checked";
  return finding.answer ? fmt::format("conditional, and you answered {}", *finding.answer ? "yes" : "no")
                        : "conditional";
}

std::string stage_text(const Advice& advice, const Finding& finding) {
  if (finding.stage == outside_loops) return advice.has_loops ? "outside the loop" : "run";
  return finding.stage == 0 ? "loop" : fmt::format("loop {}", finding.stage + 1);
}

std::string place_text(const Finding& finding) {
  // A lone site with this share of the time is given without its share.
  constexpr double nearly_all = 0.95;
  std::vector<std::string> sites;
  sites.reserve(finding.sites.size());
  for (const auto& [site, share] : finding.sites)
    sites.push_back(finding.sites.size() > 1 || share < nearly_all ? site + " (" + format_percent(share) + ')'
                                                                   : site);
  std::string where = sites.empty() ? finding.site : join_words(sites, "and");
  if (finding.range.empty()) return where;
  return where + (where.empty() ? "In the range " : ", in the range ") + finding.range;
}

std::vector<std::pair<std::string, std::string>> finding_parts(const Advice& advice, const Finding& finding) {
  const FindingWords words = words_of(advice, finding);
  const bool is_open = !finding.is_checked() && !finding.answer;
  std::string predicted;
  if (finding.saving > 0 && !finding.is_upper_bound())
    predicted = fmt::format("{}. The saving is likely between {} and {}.", prediction_text(finding.predicted),
                            time_text(finding.saving_range.start), time_text(finding.saving_range.end));
  std::vector<std::pair<std::string, std::string>> parts{
      {"Question", words.question},
      {is_open ? "If yes" : "Change", is_open ? words.change : words.advice(finding.answer)},
      {"If no", is_open ? words.if_not : ""},
      {"Where", place_text(finding)},
      {"Assumes", finding.is_checked() && !words.assumes.starts_with("Nothing") ? words.assumes : ""},
      {"One-off", words.one_off},
      {"Predicted", predicted}};
  std::erase_if(parts, [](const auto& part) { return part.second.empty(); });
  return parts;
}

std::string basis_text(const Advice& advice) {
  const DeviceProfile& profile = advice.machine.expected;
  std::string text =
      advice.machine.profiled
          ? fmt::format("Changed copies are timed by a profile of {}, from {}.", profile.device.name,
                        profile.measured_on)
          : fmt::format(
                "There is no profile of this GPU, so it is taken to have what the trace shows: a link of {} "
                "and {}. Savings from faster copies are rough. `copyscope calibrate` there makes a profile.",
                format_bandwidth(profile.upload.speed()),
                advice.copy_engines < 2 ? "one copy at a time" : "a copy engine for each direction");
  if (advice.unchanged.untraced)
    text += fmt::format(
        " Tracing slowed this run: as it is, expect about {} untraced. Savings leave the tracer's time out.",
        time_text(*advice.unchanged.untraced));
  return text;
}

std::vector<std::string> advice_notes(const Advice& advice) {
  std::vector<std::string> notes;
  if (advice.lacks_records && !advice.findings.empty())
    notes.emplace_back(
        "The trace lacks some records, and the findings know nothing of the work that they stood for.");
  if (advice.pinning_at_start + advice.unpinning_at_end > 0)
    notes.push_back(fmt::format(
        "Pinning memory took {} at the start, and freeing it {} at the end. That is paid once, so it is no "
        "finding. Data that crosses only once is cheaper through a small pinned buffer that is reused.",
        time_text(advice.pinning_at_start), time_text(advice.unpinning_at_end)));
  return notes;
}

namespace {

std::string findings_heading(const Advice& advice) {
  if (advice.findings.empty()) return '\n' + wrapped(no_findings_text(advice));
  return advice.job.ranks < 2 ? "\nFindings:\n"
                              : fmt::format(
                                    "\nFindings, as seen on {}. Each gain is the whole job's, with the "
                                    "change made on every rank:\n",
                                    list_of_ranks({advice.job.lead}));
}

std::string finding_line(const Advice& advice, const Finding& finding, int number) {
  const std::string stage = finding.stage == 0 || !advice.has_loops ? "" : ", " + stage_text(advice, finding);
  return fmt::format("{}. {} [{}, {}{}]\n", number, words_of(advice, finding).title, finding.rule,
                     safety_text(finding), stage) +
         indented("Gain", capitalized(saving_text(advice, finding)) + '.');
}

std::string whole_finding(const Advice& advice, const Finding& finding, int number) {
  std::string text =
      finding_line(advice, finding, number) + indented("What", words_of(advice, finding).happened);
  for (const auto& [label, part] : finding_parts(advice, finding)) text += indented(label, part);
  return text;
}

}  // namespace

std::string short_advice_report(const Advice& advice) {
  constexpr int most_shown = 3;
  std::string text = findings_heading(advice);
  for (int i = 0; i < std::min<std::ptrdiff_t>(most_shown, std::ssize(advice.findings)); ++i)
    text += (i == 0 ? whole_finding : finding_line)(advice, advice.findings[i], i + 1);
  return printable(text);
}

std::string advice_report(const Advice& advice) {
  std::string text = findings_heading(advice);
  int number = 0;
  for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
    if (list == &advice.later && !list->empty()) text += "\nAfter the checked fixes:\n";
    for (const Finding& finding : *list) text += '\n' + whole_finding(advice, finding, ++number);
  }
  if (!advice.not_advised.empty()) text += "\nNot advised:\n";
  for (const Finding& finding : advice.not_advised)
    text += indented("", fmt::format("{} [{}]: {}", action_of(advice, finding), finding.rule,
                                     refusal_of(advice, finding)));
  text += '\n';
  if (advice.together)
    text +=
        fmt::format("All the checked or confirmed fixes together: {}.\n", prediction_text(*advice.together));
  for (const std::string& note : advice_notes(advice)) text += wrapped(note);
  text += wrapped(basis_text(advice));
  return printable(text);
}

}  // namespace copyscope
