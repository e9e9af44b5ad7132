#include "profiling/analysis/job_summary.h"

#include <cmath>

#include "profiling/base/parallel.h"
#include "profiling/structure/coverage.h"

namespace copyscope {
namespace {

void lay_out_columns(const Structure& structure, const Loop* loop, JobSummary& job) {
  constexpr std::size_t most_columns = 500;
  std::vector<Nanoseconds> edges{job.measured.start};
  if (loop != nullptr) {
    job.column_kind = JobSummary::ColumnKind::Iterations;
    edges = loop->done;
  } else {
    for (const Meeting& meeting : structure.dependencies().collectives().meetings()) {
      const Nanoseconds end = structure.trace().columns().end[meeting.last()];
      if (end > edges.back() && end <= job.measured.end) edges.push_back(end);
    }
    if (edges.size() > 1) job.column_kind = JobSummary::ColumnKind::Collectives;
    if (edges.size() == 1) edges.push_back(job.measured.end);
  }
  const std::size_t count = edges.size() - 1;
  const std::size_t each = (count + most_columns - 1) / most_columns;
  for (std::size_t first = 0; first < count; first += each) {
    const std::size_t end = std::min(count, first + each);
    job.columns.push_back({{edges[first], edges[end]}, first, end - first});
  }
}

/// The cell of the column that holds a moment, if one does.
RankCell* cell_at(const JobSummary& job, RankSummary& rank, Nanoseconds moment) {
  const auto column =
      std::ranges::upper_bound(job.columns, moment, {}, [](const JobColumn& each) { return each.time.end; });
  return column == job.columns.end() || moment < column->time.start
             ? nullptr
             : &rank.cells[column - job.columns.begin()];
}

/// One rank's work, on the clock of the time that counts.
struct RankWork {
  Union compute{};
  Union kernels{};
  Union busy{};
  Union communication{};
  Union whole_compute{};  ///< On the trace's own clock.
  IntervalSet computing{};
  std::vector<Interval> moving{};

  void fill_in(RankSummary& rank, Nanoseconds time) {
    const IntervalSet moved = union_of(std::move(moving));
    const TimeFilter beside_compute(computing);
    for (const Interval each : moved.intervals())
      rank.hidden_communication += compute.length == 0 ? 0 : beside_compute.read(each).length();
    const Nanoseconds exposed = kernels.length - compute.length;
    const Nanoseconds moved_exposed = moved.length() - rank.hidden_communication;
    rank.hidden_waiting = communication.length - exposed - rank.hidden_communication;
    rank.time = {compute.length, moved_exposed, exposed - moved_exposed, busy.length - kernels.length,
                 time - busy.length};
  }
};

void add_rank_times(const Structure& structure, JobSummary& job) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const Scope& scope = structure.scope();
  const std::vector<std::uint32_t> positions = rank_of_places(trace, structure.ranks());
  const auto counted_part = [&](Interval time) {
    return scope.filter().read({std::clamp(time.start, job.measured.start, job.measured.end),
                                std::clamp(time.end, job.measured.start, job.measured.end)});
  };
  const bool communicates = trace.may_communicate();
  std::vector<RankWork> work(job.ranks.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    const std::uint32_t position = positions[events.place[id]];
    if (!is_gpu_work(events.kind[id]) || position == none || !scope.holds(trace, id)) continue;
    RankWork& own = work[position];
    const Interval time = counted_part({events.start[id], events.end[id]});
    own.busy.add(time);
    if (events.kind[id] != EventKind::Kernel) continue;
    own.kernels.add(time);
    if (trace.is_communication(id)) {
      own.communication.add(time);
      own.moving.push_back(
          counted_part({structure.dependencies().collectives().moving_from(trace, id), events.end[id]}));
      continue;
    }
    own.compute.add(time);
    if (communicates) own.computing.add(time);
    const Interval fresh = own.whole_compute.add({events.start[id], events.end[id]});
    if (RankCell* cell = cell_at(job, job.ranks[position], fresh.start)) cell->compute += fresh.length();
  }
  parallel_for(work.size(),
               [&](std::size_t i) { work[i].fill_in(job.ranks[i], counted_part(job.measured).length()); });
}

void add_waits(const Structure& structure, const Loop* loop, JobSummary& job) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const std::vector<std::uint32_t> positions = rank_of_places(trace, structure.ranks());
  std::map<std::size_t, Nanoseconds> held_up_by_straggler;
  for (const Meeting& meeting : structure.dependencies().collectives().meetings()) {
    if (!structure.scope().holds(trace, meeting.last())) continue;
    job.knows_waiting = true;
    const Nanoseconds moment = events.start[meeting.last()];
    const std::uint32_t last = positions[events.place[meeting.last()]];
    if (RankCell* cell = cell_at(job, job.ranks[last], moment)) cell->held_up += mean_wait(trace, meeting);
    for (const EventId kernel : meeting.kernels) {
      if (RankCell* cell = cell_at(job, job.ranks[positions[events.place[kernel]]], moment))
        cell->waited += moment - events.start[kernel];
    }
    if (loop != nullptr && last == job.straggler && moment >= loop->span().start && moment < loop->span().end)
      held_up_by_straggler[loop->iteration_at(moment)] += mean_wait(trace, meeting);
  }
  for (const auto& [iteration, time] : held_up_by_straggler) {
    if (20 * time > loop->time.median) job.late_iterations.push_back(iteration);
  }
}

std::optional<CollectiveTotals> totals_of_series(const Structure& structure,
                                                 const std::vector<KernelSeries>& series, Interval measured) {
  const Trace& trace = structure.trace();
  const Collectives& collectives = structure.dependencies().collectives();
  CollectiveTotals totals;
  double count = 0;
  double bytes = 0;
  double moving = 0;
  double waiting = 0;
  bool has_sizes = true;
  bool has_met = false;
  std::size_t met = 0;
  double members = 0;
  for (const KernelSeries& member : series) {
    const double before = count;
    for (const EventId kernel : member.kernels) {
      const Event event = trace.event(kernel);
      const Nanoseconds from = collectives.moving_from(trace, kernel);
      if (from < measured.start || from >= measured.end || !structure.scope().holds(trace, kernel)) continue;
      ++count;
      bytes += static_cast<double>(event.bytes);
      has_sizes = has_sizes && event.bytes != unknown_bytes;
      moving += static_cast<double>(event.end - from);
      waiting += static_cast<double>(from - event.start);
      totals.group_size = std::max<std::int64_t>(totals.group_size, event.group_size);
      if (const std::uint32_t meeting = collectives.meeting_of(kernel); meeting != none) {
        has_met = true;
        met = std::max(met, collectives.meetings()[meeting].kernels.size());
      }
    }
    members += count > before ? 1 : 0;
  }
  if (count == 0) return std::nullopt;
  const auto each = [&](double sum) {
    return std::llround(std::min(sum / members, static_cast<double>(end_of_any_run)));
  };
  if (totals.group_size == 0) totals.group_size = static_cast<std::int64_t>(met);
  totals.count = each(count);
  if (has_sizes) totals.bytes = each(bytes);
  totals.moving = each(moving);
  if (has_met) totals.waiting = each(waiting);
  return totals;
}

}  // namespace

std::optional<double> CollectiveTotals::bus_bandwidth() const {
  if (bytes.value_or(0) <= 0 || moving <= 0 || group_size < 2) return std::nullopt;
  return bus_factor(operation, group_size) * ratio(*bytes, moving);
}

JobSummary summarize_job(const Structure& structure, Interval measured, const Loop* loop) {
  const Collectives& collectives = structure.dependencies().collectives();
  JobSummary job{.measured = measured,
                 .lead = structure.lead_rank(),
                 .straggler = structure.straggler(),
                 .late = structure.late(),
                 .lacks_ranks = collectives.lacks_partners()};
  lay_out_columns(structure, loop, job);
  for (std::size_t i = 0; i < structure.ranks().size(); ++i) {
    RankSummary& rank = job.ranks.emplace_back(RankSummary{structure.ranks()[i]});
    rank.lateness = structure.lateness()[i];
    rank.cells.resize(job.columns.size());
    // Profilers never start and stop at quite the same moment, so a small lack is not worth a word.
    const Interval all{0, structure.trace().length()};
    rank.is_partly_traced =
        ratio(common_part(collectives.traced(rank.process), all).length(), all.length()) < 0.9;
  }
  if (const Interval common = common_part(measured, collectives.all_traced());
      job.is_partly_traced() && common.length() > 0)
    job.measured = common;
  add_rank_times(structure, job);
  add_waits(structure, loop, job);
  for (const auto& [key, series] : communication_series(structure.trace())) {
    std::optional<CollectiveTotals> totals = totals_of_series(structure, series, job.measured);
    if (!totals) continue;
    std::tie(totals->group, totals->operation) = key;
    job.collectives.push_back(std::move(*totals));
  }
  std::ranges::stable_sort(job.collectives, std::greater(), [](const CollectiveTotals& each) {
    return each.moving + each.waiting.value_or(0);
  });
  return job;
}

}  // namespace copyscope
