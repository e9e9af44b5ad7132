#include "profiling/formats/join_ranks.h"

#include <set>

#include <fmt/core.h>

#include "profiling/base/text.h"
#include "profiling/formats/gpu_identity.h"

namespace copyscope {
namespace {

/// The lowest rank that the names of its processes state, or `none`.
std::uint32_t first_rank_in(const Trace& trace) {
  std::uint32_t first = none;
  for (const auto& [place, name] : trace.tables().host_names)
    first = std::min(first, trace.tables().rank_of(place.process).value_or(none));
  return first;
}

/// The lone process of a file that does not name it is known by the file's name.
Trace named_after(Trace trace, const std::string& file) {
  const std::vector<Place>& places = trace.tables().places;
  if (file.empty() || places.empty() || !trace.host_name(places.front().process).empty() ||
      std::ranges::count(places, places.front().process, &Place::process) < std::ssize(places))
    return trace;
  auto [tables, events, details] = std::move(trace).take_apart();
  tables.host_names[{.process = tables.places.front().process}] = file;
  return {std::move(tables), std::move(events), std::move(details)};
}

std::vector<TracePart> parts_of(std::vector<RankTrace>& ranks) {
  // PyTorch writes the base of its times last, so a file that is cut short takes that of another rank.
  const auto whole =
      std::ranges::find_if(ranks, [](const RankTrace& each) { return each.notes.base_time.has_value(); });
  std::vector<TracePart> parts;
  for (RankTrace& each : ranks) {
    const bool lacks_base = whole != ranks.end() && each.notes.cut_short && !each.notes.base_time;
    const auto start = static_cast<Nanoseconds>(static_cast<std::uint64_t>(each.trace.tables().origin) +
                                                (lacks_base ? *whole->notes.base_time : 0));
    // No clock is that far out, and sums of such times would overflow.
    constexpr Nanoseconds latest = Nanoseconds{1} << 62;
    parts.push_back({ranks.size() > 1 ? named_after(std::move(each.trace), each.file) : std::move(each.trace),
                     std::clamp(start, -latest / 2, latest)});
  }
  return parts;
}

void warn_of_twins(const std::vector<RankTrace>& ranks, const std::vector<TracePart>& parts,
                   ImportFacts& facts) {
  std::map<std::tuple<EventId, Nanoseconds, Nanoseconds, std::uint32_t>, std::string> seen;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Trace& trace = parts[i].trace;
    if (trace.size() == 0 || ranks[i].file.empty()) continue;
    if (const auto [twin, is_new] = seen.try_emplace(
            {trace.size(), parts[i].start, trace.length(), first_rank_in(trace)}, ranks[i].file);
        !is_new)
      facts.remark({Severity::Warning, "same-trace",
                    fmt::format("{} and {} seem to be the same trace, so the totals count it twice.",
                                twin->second, ranks[i].file)});
  }
}

/// Files that no collective has put on one clock, and that are far apart, are made to start together.
void gather_strays(const std::vector<RankTrace>& ranks, std::vector<TracePart>& parts, ImportFacts& facts) {
  constexpr Nanoseconds hour = 3600 * second;
  std::optional<std::size_t> lead;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].trace.size() == 0 || ranks[i].file.empty()) continue;
    if (!lead) lead = i;
    const TracePart& first = parts[*lead];
    const Nanoseconds gap = std::max(parts[i].start - first.start - first.trace.length(),
                                     first.start - parts[i].start - parts[i].trace.length());
    if (gap >= hour) {
      parts[i].start = first.start;
      facts.remark(
          {Severity::Warning, "clocks-differ",
           fmt::format(
               "{} and {} are over an hour apart, and are shown as starting together. If they are not "
               "of one job, the totals mean nothing: compare them instead.",
               ranks[*lead].file, ranks[i].file)});
    } else if (gap > 0 && std::ranges::count(facts.diagnostics, "not-at-once", &Diagnostic::code) == 0) {
      facts.remark({Severity::Warning, "not-at-once",
                    fmt::format("{} and {} have no time in common. If they are of different runs, open or "
                                "compare them one by one.",
                                ranks[*lead].file, ranks[i].file)});
    }
  }
}

void warn_of_missing_ranks(const std::vector<RankTrace>& ranks, ImportFacts& facts) {
  std::set<std::uint32_t> present;
  std::int64_t expected = 0;
  for (const RankTrace& each : ranks) {
    expected = std::max(expected, each.notes.ranks_in_job);
    for (const auto& [place, name] : each.trace.tables().host_names) {
      if (const auto rank = each.trace.tables().rank_of(place.process)) present.insert(*rank);
    }
  }
  if (!present.empty()) expected = std::max<std::int64_t>(expected, std::int64_t{*present.rbegin()} + 1);
  const auto files = std::ranges::count_if(ranks, [](const RankTrace& each) { return !each.file.empty(); });
  const std::int64_t here = std::max(files, std::ssize(present));
  if (files <= 1 || expected <= here) return;
  constexpr std::size_t most_named = 5;
  std::vector<std::string> missing;
  // A file that states no rank could be any of the missing ones.
  const bool all_state_a_rank = std::ssize(present) == here;
  for (std::uint32_t rank = 0; all_state_a_rank && rank < expected && missing.size() <= most_named; ++rank) {
    if (!present.contains(rank))
      missing.push_back(missing.size() < most_named ? std::to_string(rank) : "more");
  }
  std::string lacking = "the others";
  if (!missing.empty()) lacking = (missing.size() > 1 ? "ranks " : "rank ") + join_words(missing, "and");
  facts.remark({Severity::Warning, "ranks-missing",
                fmt::format("The job had {}{} ranks, and only {} are here. The totals lack {}.",
                            ranks.front().notes.ranks_in_job == expected ? "" : "at least ", expected, here,
                            lacking)});
}

void remark_on_clocks(const Alignment& alignment, const std::vector<RankTrace>& ranks, ImportFacts& facts) {
  constexpr Nanoseconds worth_a_note = 100 * microsecond;
  if (alignment.farthest >= worth_a_note)
    facts.remark(
        {Severity::Note, "clocks-aligned",
         fmt::format(
             "The ranks' clocks differed by up to {}. They are aligned so that collectives end together.",
             format_duration(static_cast<double>(alignment.farthest)))});
  if (alignment.unaligned.empty()) return;
  const std::string& file = ranks[alignment.unaligned.front()].file;
  facts.remark(
      {Severity::Warning, "clocks-unaligned",
       fmt::format("The collectives do not show how the clock of {}{} stands to the rest. If it is off, "
                   "some waiting counts as moving data, or the other way round.",
                   file.empty() ? "one machine" : file,
                   alignment.unaligned.size() > 1 ? ", and those of other machines," : "")});
}

/// PyTorch's profiler writes a file for each rank and each of its cycles, into one folder.
void keep_last_cycle(std::vector<RankTrace>& ranks, ImportFacts& facts) {
  std::map<std::uint32_t, Nanoseconds> last_start;
  for (const RankTrace& each : ranks) {
    if (each.file.empty() || each.trace.size() == 0) continue;
    Nanoseconds& start =
        last_start.try_emplace(first_rank_in(each.trace), each.trace.tables().origin).first->second;
    start = std::max(start, each.trace.tables().origin);
  }
  last_start.erase(none);
  std::string first_left_out;
  const std::size_t left_out = std::erase_if(ranks, [&](const RankTrace& each) {
    const auto last = last_start.find(first_rank_in(each.trace));
    const bool is_earlier = !each.file.empty() && !each.notes.cut_short && last != last_start.end() &&
                            static_cast<std::uint64_t>(last->second) - each.trace.tables().origin >
                                static_cast<std::uint64_t>(each.trace.length());
    if (is_earlier && first_left_out.empty()) first_left_out = each.file;
    return is_earlier;
  });
  if (left_out > 0)
    facts.remark(
        {Severity::Warning, "earlier-traces",
         fmt::format("Only the last trace of each rank is read. {}{} left out: to see an earlier one, name "
                     "its files.",
                     first_left_out, left_out == 1 ? " is" : fmt::format(" and {} more are", left_out - 1))});
}

}  // namespace

Trace join_ranks(std::vector<RankTrace> ranks, ImportFacts& facts) {
  // Of the files with no rank, "report9" comes before "report10".
  std::ranges::stable_sort(ranks, {}, [](const RankTrace& each) {
    return std::pair(first_rank_in(each.trace), each.file.size());
  });
  keep_last_cycle(ranks, facts);
  warn_of_missing_ranks(ranks, facts);
  std::vector<TracePart> parts = parts_of(ranks);
  warn_of_twins(ranks, parts, facts);
  const std::vector<PartCollectives> collectives(parts.begin(), parts.end());
  remark_on_clocks(align_clocks(parts, collectives), ranks, facts);
  gather_strays(ranks, parts, facts);
  number_gpus(parts, collectives);
  return merge_traces(std::move(parts));
}

}  // namespace copyscope
