#include "engine/app/report/job_report.h"

#include <numeric>
#include <set>

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// "rank 3" for the title "Rank 3". Other titles, such as the names of files, stay as they are.
std::string within_a_sentence(const std::string& title) {
  return title.starts_with("Rank ") || title.starts_with("Process ")
             ? lower(title.substr(0, 1)) + title.substr(1)
             : title;
}

/// The lead, those that hold the job up most, and the extremes of compute and idleness, in order of rank.
std::vector<std::size_t> ranks_worth_showing(const JobSummary& job) {
  constexpr std::size_t most_rows = 8;
  std::vector<std::size_t> all(job.ranks.size());
  std::iota(all.begin(), all.end(), 0);
  if (all.size() <= most_rows) return all;
  const auto compute = [&](std::size_t i) { return job.ranks[i].time.compute; };
  std::set<std::size_t> shown{
      job.lead, job.straggler.value_or(job.lead), std::ranges::min(all, {}, compute),
      std::ranges::max(all, {}, compute),
      std::ranges::max(all, {}, [&](std::size_t i) { return job.ranks[i].time.idle; })};
  std::ranges::stable_sort(all, std::greater(), [&](std::size_t i) { return job.ranks[i].lateness.held_up; });
  for (auto each = all.begin(); shown.size() < most_rows; ++each) shown.insert(*each);
  return {shown.begin(), shown.end()};
}

/// "1–3, 7, 9–12", from numbers that count from 0.
std::string runs_of_numbers(const std::vector<std::size_t>& numbers) {
  constexpr int most_runs = 6;
  std::string text;
  int runs = 0;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (++runs > most_runs) return text + " and more";
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", numbers[first] + 1);
    if (last > first) text += fmt::format("–{}", numbers[last] + 1);
  }
  return text;
}

/// Empty if the trace has all the ranks of its collectives.
std::string missing_ranks_note(const JobSummary& job) {
  if (job.knows_moving()) return "";
  if (job.knows_waiting)
    return wrapped(
        "This is the waiting among the ranks that are here. What counts as moving may be waiting for a rank "
        "whose trace is missing or cut short. Open whole traces of all ranks together.");
  return wrapped(
      "The trace lacks some ranks' side of these, so it cannot be known how much of their time is waiting, "
      "or who is late. Open all ranks' files together.");
}

/// Empty if all ranks were traced for about the same time.
std::string partly_traced_text(const JobSummary& job) {
  std::vector<std::string> titles;
  for (const RankSummary& rank : job.ranks) {
    if (rank.is_partly_traced) titles.push_back(rank.title);
  }
  if (titles.empty()) return "";
  return fmt::format(
      "The trace of {} has only a part of the job, so the shares and the collectives are those from {} to "
      "{}. Lateness outside a rank's trace is not seen, and no saving counts it.",
      list_of_ranks(titles), time_text(job.measured.start), time_text(job.measured.end));
}

}  // namespace

const JobSummary* job_of(const Run& run) {
  return run.breakdown && run.breakdown->job.is_job() ? &run.breakdown->job : nullptr;
}

std::string list_of_ranks(const std::vector<std::string>& titles) {
  if (titles.size() == 1) return within_a_sentence(titles.front());
  constexpr std::size_t most_named = 4;
  constexpr std::string_view prefix = "Rank ";
  const bool are_ranks =
      std::ranges::all_of(titles, [&](const std::string& each) { return each.starts_with(prefix); });
  std::vector<std::string> words;
  for (std::size_t i = 0; i < std::min(titles.size(), most_named); ++i)
    words.push_back(are_ranks ? titles[i].substr(prefix.size()) : within_a_sentence(titles[i]));
  if (titles.size() > most_named) words.back() = fmt::format("{} more", titles.size() - most_named + 1);
  return (are_ranks ? "ranks " : "") + join_words(words, "and");
}

std::string device_title(const Run& run, std::uint32_t device) {
  const JobSummary* job = job_of(run);
  return device_title(
      job == nullptr ? std::vector<Rank>() : std::vector<Rank>(job->ranks.begin(), job->ranks.end()), device);
}

std::string device_title(const std::vector<Rank>& ranks, std::uint32_t device) {
  const std::string title = fmt::format("GPU {}", device);
  std::vector<std::string> users;
  for (const Rank& rank : ranks) {
    if (rank.device == device && rank.title != title) users.push_back(rank.title);
  }
  return users.empty() ? title : fmt::format("{} ({})", title, list_of_ranks(users));
}

std::string job_verdict(const Run& run) {
  if (!run.breakdown || run.breakdown->job.collectives.empty()) return "";
  const JobSummary& job = run.breakdown->job;
  // Shares of the time of the average rank that is not late.
  double waiting = 0;
  double moving = 0;
  double compute = 0;
  const auto counted_ranks = static_cast<double>(job.ranks.size() - job.late.size());
  for (std::size_t i = 0; i < job.ranks.size(); ++i) {
    const RankTime& time = job.ranks[i].time;
    if (std::ranges::binary_search(job.late, i)) continue;
    waiting += ratio(time.waiting, time.total()) / counted_ranks;
    moving += ratio(time.communication, time.total()) / counted_ranks;
    compute += ratio(time.compute, time.total()) / counted_ranks;
  }
  if (job.straggler) {
    const RankSummary& late = job.ranks[*job.straggler];
    const double for_it = std::min(waiting, ratio(late.lateness.behind, late.time.total()));
    std::vector<std::string> all_late{late.title};
    for (const std::size_t i : job.late) {
      if (i != *job.straggler) all_late.push_back(job.ranks[i].title);
    }
    // The straggler is the verdict if it costs a tenth of the time, and half as much as moving the data does.
    if (for_it >= std::max(0.1, moving / 2))
      return fmt::format("for {} of it {} for {}", format_percent(for_it),
                         job.ranks.size() == 2
                             ? within_a_sentence(job.ranks[1 - *job.straggler].title) + " waits"
                             : "the other ranks wait",
                         list_of_ranks(all_late));
  }
  // Collectives are the verdict if they take a quarter of the time, and half as much as compute does.
  if (waiting + moving < 0.25 || 2 * (waiting + moving) < compute) return "";
  if (!job.knows_moving() && waiting <= moving)
    return fmt::format("{} of it is in collectives, which move data or wait for other ranks",
                       format_percent(waiting + moving));
  return waiting > moving
             ? fmt::format("for {} of it the average rank waits for others", format_percent(waiting))
             : fmt::format("for {} of it the average rank communicates, and computes nothing",
                           format_percent(moving));
}

std::string measured_time_text(const JobSummary& job) {
  const bool is_loop = job.column_kind == JobSummary::ColumnKind::Iterations && !job.is_partly_traced();
  return (is_loop ? "the loop's " : "") + time_text(job.ranks.front().time.total());
}

std::string lateness_text(const JobSummary& job) {
  std::string partly = partly_traced_text(job);
  if (!job.straggler || job.late_iterations.empty()) return partly;
  // The other iterations may have been just as late, so they are not counted as on time.
  if (!partly.empty())
    return fmt::format("{} is seen to hold the job up in {}. {}", job.ranks[*job.straggler].title,
                       counted(std::ssize(job.late_iterations), "iteration"), partly);
  const JobColumn& last = job.columns.back();
  return fmt::format("{} holds the job up in {} of {}: {}.", job.ranks[*job.straggler].title,
                     format_count(std::ssize(job.late_iterations)),
                     counted(static_cast<std::int64_t>(last.first + last.count), "iteration"),
                     runs_of_numbers(job.late_iterations));
}

std::vector<TextRow> rank_rows(const JobSummary& job, const std::vector<std::size_t>& ranks) {
  std::vector<TextRow> rows{
      {"", "GPU", "compute", "communication", "waiting", "transfers", "idle", "hidden", "held others up"}};
  for (const std::size_t i : ranks) {
    const RankSummary& rank = job.ranks[i];
    const RankTime& time = rank.time;
    const auto share = [&](Nanoseconds part, bool is_known = true) {
      return is_known ? format_percent(ratio(part, time.total())) : "";
    };
    const Nanoseconds hidden = rank.hidden_communication + rank.hidden_waiting;
    const Nanoseconds in_collectives = hidden + time.communication + time.waiting;
    rows.push_back({rank.title, std::to_string(rank.device), share(time.compute),
                    share(time.communication, !job.collectives.empty()),
                    share(time.waiting, job.knows_waiting), share(time.transfers), share(time.idle),
                    in_collectives > 0 ? format_percent(ratio(hidden, in_collectives)) : "",
                    rank.lateness.held_up > 0 ? time_text(rank.lateness.held_up) : ""});
  }
  return rows;
}

std::vector<TextRow> collective_rows(const JobSummary& job) {
  std::vector<TextRow> rows{{"collective", "group", "count", "bytes",
                             job.knows_moving() ? "moving" : "moving or waiting", "waiting",
                             "bus bandwidth"}};
  for (const CollectiveTotals& each : job.collectives) {
    constexpr std::size_t longest_group = 24;
    const std::optional<double> bandwidth = each.bus_bandwidth();
    std::string group = shortened(each.group, longest_group);
    if (group.empty() && each.group_size > 0) group = counted(each.group_size, "rank");
    const char* bound = each.waiting && job.knows_moving() ? "" : "at least ";
    rows.push_back({each.operation, group, format_count(each.count),
                    each.bytes ? format_size(*each.bytes) : "", time_text(each.moving),
                    each.waiting ? time_text(*each.waiting) : "",
                    bandwidth ? bound + format_bandwidth(*bandwidth) : ""});
  }
  return rows;
}

std::vector<TextRow> kernel_rows(const std::vector<KernelTotals>& kernels, const char* heading) {
  double all = 0;
  for (const KernelTotals& each : kernels) all += static_cast<double>(each.total);
  std::vector<TextRow> rows{{heading, "count", "total", "share", "mean", "longest"}};
  for (const KernelTotals& each : kernels)
    rows.push_back({each.name.empty() ? "(none)" : each.name, format_count(each.count), time_text(each.total),
                    format_percent(static_cast<double>(each.total) / std::max(1.0, all)),
                    format_duration(ratio(each.total, each.count)), time_text(each.longest)});
  return rows;
}

std::string rank_report(const Run& run) {
  const JobSummary* job = job_of(run);
  if (job == nullptr) return "";
  const std::vector<std::size_t> shown =
      run.subject.rank ? std::vector{job->lead} : ranks_worth_showing(*job);
  std::string text = fmt::format(
      "\nWhere the time went{}, of {}:\n",
      run.subject.rank || shown.size() == job->ranks.size()
          ? ""
          : fmt::format(" on {} of the {} ranks, with all that stand out", shown.size(), job->ranks.size()),
      measured_time_text(*job));
  text += format_table(rank_rows(*job, shown), "lrrrrrrrr", 1);
  const std::string late = lateness_text(*job);
  return printable(late.empty() ? text : text + wrapped(late));
}

std::string collective_report(const Run& run) {
  if (!run.breakdown || run.breakdown->job.collectives.empty()) return "";
  constexpr std::size_t most_rows = 4;
  const JobSummary& job = run.breakdown->job;
  std::vector<TextRow> rows = collective_rows(job);
  rows.resize(std::min(rows.size(), most_rows + 1));
  return printable(fmt::format("\n{}{}:\n{}{}",
                               job.collectives.size() > most_rows ? "The longest collectives" : "Collectives",
                               job.is_job() ? ", on the average rank" : "",
                               format_table(rows, collective_alignment, 1), missing_ranks_note(job)));
}

std::string kernel_report(const Run& run) {
  if (!run.breakdown) return "";
  constexpr std::size_t most_rows = 5;
  constexpr std::size_t longest_name = 52;
  const auto table = [&](const std::vector<KernelTotals>& kernels, const char* heading, bool are_kernels) {
    std::vector<TextRow> rows = kernel_rows(kernels, heading);
    rows.resize(std::min(rows.size(), most_rows + 1));
    for (std::size_t i = 1; i < rows.size(); ++i)
      rows[i][0] =
          are_kernels ? short_kernel_name(rows[i][0], longest_name) : shortened(rows[i][0], longest_name);
    return format_table(rows, kernel_alignment, 1);
  };
  const KernelTable& kernels = run.breakdown->kernels;
  if (kernels.by_name.empty()) return "";
  std::string text = fmt::format("\n{}:\n{}",
                                 kernels.by_name.size() > most_rows
                                     ? fmt::format("The {} longest of {} kernels, by name", most_rows,
                                                   format_count(std::ssize(kernels.by_name)))
                                     : "Kernels",
                                 table(kernels.by_name, "kernel", true));
  if (kernels.by_range.size() > 1) text += '\n' + table(kernels.by_range, "launched in the range", false);
  return printable(text);
}

}  // namespace copyscope
