#include "engine/app/report/text_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "engine/app/report/advice_report.h"
#include "engine/app/report/buffer_report.h"
#include "engine/app/report/explanation.h"
#include "engine/app/report/facts.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/site_table.h"
#include "engine/app/report/verdict.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string spread_cell(const Run& run, const Timing& time) {
  if (run.is_extrapolated()) return "extrapolated";
  return time.samples > 1 ? format_spread(time) : "";
}

const char* data_cell(const Run& run) {
  if (!run.verified) return "";
  return *run.verified ? "verified" : "WRONG";
}

const char* remark_cell(const Run& run, bool fastest) {
  if (run.mark() != nullptr) return run.has_diagnostic(target_met) ? "target met" : "not yet";
  if (fastest) return "fastest";
  return run.has_diagnostic("reference") ? "reference" : "";
}

TextRow table_row(const Run& run, std::int64_t number, bool fastest) {
  const std::optional<Timing> time = run.time();
  if (!time) return {std::to_string(number), run.name, "failed"};
  const auto rate = [&](const char* key) {
    const auto figure = find_metric(key).of(run);
    return figure ? format_significant(figure->value) : "";
  };
  const auto share = [&](const char* key) {
    const auto figure = find_metric(key).of(run);
    return figure ? format_percent(figure->value / 100) : "";
  };
  return {std::to_string(number),
          run.name,
          time_text(time->median),
          spread_cell(run, *time),
          rate("upload_gbps"),
          rate("download_gbps"),
          share("overlap_percent"),
          share("idle_percent"),
          share("transfer_percent"),
          run.traced_time
              ? fmt::format("{:+}%", std::lround(100 * (ratio(*run.traced_time, time->median) - 1)))
              : "",
          data_cell(run),
          remark_cell(run, fastest)};
}

/// Each message once, with the numbers of the runs that have it.
std::string list_diagnostics(const Session& session, std::size_t sweep) {
  std::vector<std::pair<Diagnostic, std::vector<std::int64_t>>> groups;
  const std::vector<Run>& runs = session.sweeps[sweep].runs;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Diagnostic& each : runs[run].diagnostics) {
      if (each.code == "reference" || &each == runs[run].mark()) continue;  // The table says so.
      auto group = std::ranges::find_if(groups, [&](const auto& other) { return other.first == each; });
      if (group == groups.end()) group = groups.insert(group, {each, {}});
      group->second.push_back(session.run_number({sweep, run}));
    }
  }
  std::string text;
  for (const auto& [each, numbers] : groups) {
    const std::string which =
        numbers.size() == runs.size() && runs.size() > 1
            ? "every run"
            : fmt::format("run{} {}", numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "));
    text +=
        fmt::format("{} in {}: {}\n", capitalized(std::string(name_of(each.severity))), which, each.message);
  }
  return text;
}

std::string budget_report(const Run& whole) {
  const Run run = focus_of(whole);
  const char* of = whole.traced_time ? "the traced pass's " : "";
  if (whole.is_extrapolated()) of = "the traced part's ";
  if (whole.program && !run.program) of = headline_loop(whole) != nullptr ? "the loop's " : "the work's ";
  std::string text;
  for (const TimeBudget& budget : run.budgets) {
    if (run.lead_device.value_or(budget.device) != budget.device) continue;
    std::vector<TextRow> rows;
    for (const TimeShare& share : shares_to_show(budget)) {
      const double part = ratio(share.time, budget.total());
      std::string bar;
      constexpr double longest_bar = 30;
      for (long i = std::lround(longest_bar * part); i > 0; --i) bar += is_idle(share.cause) ? "░" : "█";
      rows.push_back({(is_idle(share.cause) ? "GPU idle: " : "") + cause_title(share), time_text(share.time),
                      format_percent(part), bar});
    }
    text += fmt::format(
        "\nWhere the time went{}, of {}{}:\n{}",
        run.budgets.size() > 1 || run.lead_device ? " on " + device_title(run, budget.device) : "", of,
        time_text(budget.total()), format_table(rows, "lrrl"));
  }
  return text;
}

std::string diagnostic_lines(const Run& run) {
  std::string text;
  for (const Diagnostic& each : run.diagnostics) {
    if (&each != run.mark())
      text += fmt::format("{}: {}\n", capitalized(std::string(name_of(each.severity))), each.message);
  }
  return text;
}

std::string sweep_report(const Session& session, std::size_t index) {
  const Sweep& sweep = session.sweeps[index];
  std::string text =
      fmt::format("{}\n{}, {}.\n\n", sweep.name, sweep.provenance(), counted(std::ssize(sweep.runs), "run"));
  const std::optional<std::size_t> fastest = sweep.fastest();
  std::vector<TextRow> rows{
      {"", "", "end to", "", "up", "down", "kernels", "GPU", "in", "when"},
      {"#", "run", "end", "spread", "GB/s", "GB/s", "overlapped", "idle", "transfers", "traced", "data", ""}};
  for (std::size_t run = 0; run < sweep.runs.size(); ++run) {
    rows.push_back(table_row(sweep.runs[run], session.run_number({index, run}),
                             run == fastest && sweep.runs.size() > 1));
  }
  if (!sweep.runs.empty()) text += format_table(rows, "rlrrrrrrrrll", 2) + '\n';
  if (fastest) {
    const Run& best = sweep.runs[*fastest];
    if (const std::string rank = standing(sweep, *fastest); !rank.empty())
      text += fmt::format("{}: {}\n", best.name, rank);
    text += verdict(best) + '\n';
    if (best.traffic != Traffic{}) text += "GB/s is end to end: a direction's bytes over the whole time.\n";
    text += budget_report(best);
  }
  const bool hides_answer = !sweep.runs.empty() && sweep.runs.front().mark() != nullptr;
  if (hides_answer && !fastest) text += verdict(sweep.runs.front()) + '\n';
  const Experiment experiment =
      session.experiment.empty() ? Experiment() : read_experiment(session.experiment, "The experiment");
  if (const std::string lesson = hides_answer ? "" : explanation_of(experiment, sweep); !lesson.empty())
    text += '\n' + wrapped(experiment.description) + '\n' + wrapped(lesson);
  if (std::ssize(sweep.runs) < sweep.planned_runs)
    text += fmt::format("Stopped after {} of {} runs.\n", sweep.runs.size(), sweep.planned_runs);
  return text + list_diagnostics(session, index);
}

}  // namespace

std::string call_site_report(const std::vector<CallSite>& sites) {
  constexpr std::size_t most_rows = 10;
  if (sites.empty()) return "";
  std::vector<TextRow> rows = call_site_rows(sites);
  rows.resize(std::min(rows.size(), most_rows + 1));
  return printable("\nCall sites, by time lost:\n" + format_table(rows, call_site_alignment, 1) +
                   wrapped(time_lost_meaning));
}

std::string range_report(const std::vector<RangeGroup>& ranges) {
  constexpr std::size_t most_rows = 8;
  std::vector<TextRow> rows;
  for (std::size_t i = 0; i < std::min(ranges.size(), most_rows); ++i)
    rows.push_back({format_duration(static_cast<double>(ranges[i].time)), format_count(ranges[i].count) + "×",
                    ranges[i].name});
  return rows.empty() ? "" : printable("\nThe longest ranges, for --range:\n" + format_table(rows, "rrl"));
}

std::string text_report(const Session& session) {
  std::string text;
  for (std::size_t i = 0; i < session.sweeps.size(); ++i)
    text += (i > 0 ? "\n" : "") + sweep_report(session, i);
  return printable(text);
}

std::string text_report(const Session& session, RunIndex index, const Structure* structure) {
  const Sweep& sweep = session.sweeps.at(index.sweep);
  const Run& run = session.run(index);
  std::string text = fmt::format("Run {}: {}\n{}.\n{}\n\n", session.run_number(index), run.name,
                                 sweep.provenance(), verdict(run));
  std::vector<TextRow> rows;
  for (const Headline& each : headlines(sweep, run)) rows.push_back({each.value, each.caption});
  text += format_table(rows, "ll") + (structure == nullptr ? "" : phase_report(run, *structure)) + '\n';
  std::vector<DeviceTotals> devices = run.devices;
  std::erase_if(devices,
                [&](const DeviceTotals& each) { return run.lead_device.value_or(each.id) != each.id; });
  if (headline_loop(run) != nullptr || run.lead_device)
    text += fmt::format("{}{}:\n", run.subject.is_whole() ? "In the whole run" : "In all",
                        run.lead_device ? ", on " + device_title(run, *run.lead_device) : "");
  rows.clear();
  for (const Fact& each : totals_facts(devices)) rows.push_back({each.label, each.value});
  if (run.trace)
    rows.push_back({"Lost records", run.lost_records() ? format_count(*run.lost_records()) : "unknown"});
  text += format_table(rows, "ll");
  text += budget_report(run);
  if (const std::string note = tracing_note(run); !note.empty()) text += '\n' + note + '\n';
  return printable(text + diagnostic_lines(run)) + rank_report(run) + collective_report(run) +
         kernel_report(run) +
         (run.breakdown ? buffer_report(run.breakdown->buffers, sweep.is_of_a_program()) : "");
}

std::string job_text_report(const Session& session, RunIndex index, const Advice& advice) {
  const Sweep& sweep = session.sweeps.at(index.sweep);
  const Run& run = session.run(index);
  const JobSummary& job = *job_of(run);
  std::string text =
      fmt::format("Run {}: {}\n{}: {} on {}.\n{}{}", session.run_number(index), run.name, sweep.provenance(),
                  counted(std::ssize(job.ranks), "rank"), counted(std::ssize(run.devices), "GPU"),
                  wrapped(verdict(run)), diagnostic_lines(run));
  if (const std::int64_t lost = run.lost.total(); lost > 0)
    text += "Lost records: " + format_count(lost) + ".\n";
  return printable(text) + rank_report(run) + collective_report(run) + short_advice_report(advice) +
         fmt::format("\nFor one rank's phases, kernels, call sites and all its findings, add --rank {}.\n",
                     job.ranks[job.lead].number);
}

}  // namespace copyscope
