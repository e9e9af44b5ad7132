#include "gui/ranks/rank_words.h"

#include <fmt/core.h>

#include "engine/app/report/job_report.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string cell_lines(const RankChart& chart, std::size_t row, std::size_t position) {
  const JobSummary& job = chart.job();
  const JobColumn& column = job.columns[position];
  const std::size_t rank = chart.cell(row, position).rank;
  std::string text = job.ranks[rank].title;
  if (const std::string noun = lower(column_noun(job)); !noun.empty()) {
    text += column.count == 1
                ? fmt::format(", {} {}", noun, column.first + 1)
                : fmt::format(", {}s {}–{}, on average", noun, column.first + 1, column.first + column.count);
  }
  if (column.time.end <= job.measured.start && !job.is_partly_traced()) text += " (warm-up)";
  for (const RankMeasure measure : {RankMeasure::HeldUp, RankMeasure::Waited, RankMeasure::Compute}) {
    const double time = chart.time_in(rank, position, measure);
    if (job.knows_waiting || measure == RankMeasure::Compute)
      text += fmt::format("\n{}: {}", title_of(measure), time == 0 ? "none" : format_duration(time));
  }
  if (chart.rows()[row].size() > 1)
    text += fmt::format("\nIt has the most of {}.", lower(chart.title_of_row(row)));
  return text + "\nClick to see it on the timeline.";
}

std::string rank_lines(const RankChart& chart, const RankChart::Spot& spot) {
  const RankSpan& span = chart.rows()[spot.row];
  const RankSummary& rank = chart.job().ranks[span.first];
  const RankTime time = chart.time_of_row(spot.row);
  std::string text = chart.title_of_row(spot.row) +
                     (span.size() > 1 ? ", on average" : fmt::format(", on GPU {}", rank.device));
  for (const RankPart& part : rank_parts) {
    if (const Nanoseconds own = time.*part.time; own > 0)
      text += fmt::format("\n{}: {}, {}", capitalized(part.title), time_text(own),
                          format_percent(ratio(own, time.total())));
  }
  if (const Nanoseconds hidden = rank.hidden_communication + rank.hidden_waiting;
      span.size() == 1 && hidden > 0)
    text += "\nIn collectives beside compute: " + time_text(hidden);
  if (span.size() == 1 && rank.lateness.meetings > 0)
    text += fmt::format("\nIt came last to {} of {}.", format_count(rank.lateness.times_last),
                        counted(rank.lateness.meetings, "collective"));
  if (spot.part) text += fmt::format("\nIn this part of the bar: {}", rank_parts.at(*spot.part).meaning);
  return text + (span.size() > 1 ? "\nClick to see these ranks alone."
                                 : "\nClick to see it on the timeline, or double-click to analyse it.");
}

}  // namespace

std::string column_noun(const JobSummary& job) {
  switch (job.column_kind) {
    case JobSummary::ColumnKind::Iterations: return "Iteration";
    case JobSummary::ColumnKind::Collectives: return "Collective";
    default: return "";
  }
}

std::string scale_caption(const RankChart& chart) {
  const bool is_grouped =
      std::ranges::any_of(chart.rows(), [](const RankSpan& row) { return row.size() > 1; });
  return lower(title_of(chart.measure())) + (is_grouped ? "; the most in each row" : "");
}

std::string bars_heading(const JobSummary& job) {
  return fmt::format("Where {} went", measured_time_text(job));
}

std::string job_outlook(const JobSummary& job) {
  if (std::string late = lateness_text(job); !late.empty()) return late;
  if (job.straggler) return job.ranks[*job.straggler].title + " is the one that the others wait for most.";
  if (job.knows_waiting && job.lacks_ranks)
    return "None of these ranks holds the others up, but a missing one may.";
  if (job.knows_waiting) return "No one rank holds the others up.";
  return job.collectives.empty()
             ? "The trace has no collectives, so it does not show who waits for whom."
             : "The collectives could not be matched, so it is not known who waits for whom.";
}

std::string spot_text(const RankChart& chart, const RankChart::Spot& spot) {
  return spot.column ? cell_lines(chart, spot.row, *spot.column) : rank_lines(chart, spot);
}

}  // namespace copyscope
