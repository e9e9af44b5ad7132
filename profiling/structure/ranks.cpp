#include "profiling/structure/ranks.h"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "profiling/base/statistics.h"

namespace copyscope {
namespace {

/// For each process with GPU work, the devices on which it communicates, or else the one that it keeps
/// busiest.
std::map<std::uint32_t, std::set<std::uint32_t>> devices_of_processes(const Trace& trace) {
  const EventColumns& events = trace.columns();
  const std::vector<Place>& places = trace.tables().places;
  struct Use {
    bool communicates = false;
    Nanoseconds time = 0;
    auto operator<=>(const Use&) const = default;
  };
  std::map<std::uint32_t, std::map<std::uint32_t, Use>> uses;
  std::vector<Use*> use_of_place(places.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_gpu_work(events.kind[id])) continue;
    Use*& use = use_of_place[events.place[id]];
    if (use == nullptr) use = &uses[trace.place(id).process][trace.place(id).device];
    // Unsigned, so that absurd times cannot overflow.
    use->time =
        static_cast<Nanoseconds>(static_cast<std::uint64_t>(use->time) + (events.end[id] - events.start[id]));
    use->communicates = use->communicates || trace.is_communication(id);
  }
  std::map<std::uint32_t, std::set<std::uint32_t>> devices;
  for (const auto& [process, own] : uses) {
    devices[process].insert(
        std::ranges::max_element(own, {}, [](const auto& each) { return each.second; })->first);
    for (const auto& [device, use] : own) {
      if (use.communicates) devices[process].insert(device);
    }
  }
  return devices;
}

/// How long a rank waited in each iteration, from the first to the last in which it met others.
struct Waits {
  std::size_t first = 0;
  std::vector<Nanoseconds> each{};

  std::size_t end() const { return first + each.size(); }
  bool covers(std::size_t iteration) const { return iteration >= first && iteration < end(); }
};

/// For each iteration, the wait of the middle one of the ranks whose traces have it.
std::vector<Nanoseconds> usual_waits(const std::vector<Waits>& ranks, std::size_t iterations) {
  std::vector<Nanoseconds> usual(iterations);
  for (std::size_t i = 0; i < iterations; ++i) {
    std::vector<Nanoseconds> waits;
    for (const Waits& rank : ranks) {
      if (rank.covers(i)) waits.push_back(rank.each[i - rank.first]);
    }
    if (!waits.empty()) usual[i] = median_of(std::move(waits));
  }
  return usual;
}

/// Where all ranks are alike, even the unluckiest is seldom further behind than this. docs/ranks.md gives the
/// rule.
Nanoseconds lateness_by_chance(const std::vector<Waits>& ranks, const std::vector<Nanoseconds>& usual) {
  // For each rank, the standard deviation of the sum of its differences from the usual wait.
  std::vector<double> deviations;
  for (const Waits& rank : ranks) {
    if (rank.each.size() < 2) continue;
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < rank.each.size(); ++i) {
      const auto difference = static_cast<double>(rank.each[i] - usual[rank.first + i]);
      sum += difference;
      squares += difference * difference;
    }
    const auto count = static_cast<double>(rank.each.size());
    deviations.push_back(std::sqrt(std::max(0.0, squares * count - sum * sum) / (count - 1)));
  }
  if (deviations.empty()) return 0;
  // The middle rank's is taken, so that a late rank's own stalls do not count as chance.
  std::ranges::sort(deviations);
  const double deviation = deviations[(deviations.size() - 1) / 2];
  // A few iterations give only a rough deviation, and so need a wider margin.
  const double margin = 3 + 15 / static_cast<double>(usual.size());
  return std::llround(std::min(margin * deviation, static_cast<double>(end_of_any_run)));
}

}  // namespace

std::vector<Rank> ranks_of(const Trace& trace) {
  const auto processes = devices_of_processes(trace);
  std::vector<Rank> ranks;
  std::set<std::uint32_t> taken;
  for (const auto& [process, devices] : processes) {
    std::string title = trace.host_name(process);
    if (title.empty()) title = fmt::format("Process {}", process);
    for (const std::uint32_t device : devices) {
      const std::optional<std::uint32_t> stated = trace.tables().rank_of(process);
      const bool has_number = stated && device == *devices.begin() && taken.insert(*stated).second;
      ranks.push_back({has_number ? *stated : none, process, device,
                       devices.size() == 1
                           ? title
                           : fmt::format("{}GPU {}", processes.size() == 1 ? "" : title + ", ", device)});
    }
  }
  std::uint32_t next = taken.empty() ? 0 : *taken.rbegin() + 1;
  for (Rank& rank : ranks) {
    if (rank.number == none) rank.number = next++;
  }
  std::ranges::stable_sort(ranks, {}, &Rank::number);
  return ranks;
}

std::vector<std::uint32_t> rank_of_places(const Trace& trace, const std::vector<Rank>& ranks) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> positions;
  for (std::uint32_t i = 0; i < ranks.size(); ++i) {
    for (const std::uint32_t device : {ranks[i].device, none})
      positions.try_emplace({ranks[i].process, device}, i);
  }
  std::vector<std::uint32_t> of_places;
  for (const Place& place : trace.tables().places) {
    const auto found = positions.find({place.process, place.device});
    of_places.push_back(found == positions.end() ? none : found->second);
  }
  return of_places;
}

Nanoseconds mean_wait(const Trace& trace, const Meeting& meeting) {
  const NarrowColumn<Nanoseconds>& starts = trace.columns().start;
  double sum = 0;
  for (const EventId kernel : meeting.kernels)
    sum += static_cast<double>(starts[meeting.last()] - starts[kernel]);
  return static_cast<Nanoseconds>(sum / static_cast<double>(meeting.kernels.size() - 1));
}

std::vector<Lateness> lateness_of(const Trace& trace, const Collectives& collectives,
                                  const std::vector<Rank>& ranks, const Scope& scope,
                                  std::span<const Nanoseconds> edges) {
  const EventColumns& events = trace.columns();
  std::vector<Lateness> all(ranks.size());
  if (collectives.meetings().empty()) return all;
  const std::vector<std::uint32_t> positions = rank_of_places(trace, ranks);
  std::vector<Waits> waits(ranks.size());
  for (const Meeting& meeting : collectives.meetings()) {
    const Nanoseconds start = events.start[meeting.last()];
    if (start < edges.front() || start >= edges.back() || !scope.holds(trace, meeting.last())) continue;
    const std::size_t iteration = std::ranges::upper_bound(edges, start) - edges.begin() - 1;
    const std::size_t others = meeting.kernels.size() - 1;
    for (std::size_t i = 0; i <= others; ++i) {
      const std::uint32_t rank = positions[events.place[meeting.kernels[i]]];
      Lateness& own = all[rank];
      if (own.meetings++ == 0) waits[rank].first = iteration;
      const Nanoseconds waited = start - events.start[meeting.kernels[i]];
      own.waited += waited;
      waits[rank].each.resize(iteration + 1 - waits[rank].first);
      waits[rank].each.back() += waited;
      if (i < others) continue;
      ++own.times_last;
      own.held_up += mean_wait(trace, meeting);
    }
  }
  const std::vector<Nanoseconds> usual = usual_waits(waits, edges.size() - 1);
  const Nanoseconds by_chance = lateness_by_chance(waits, usual);
  // Where its trace is missing, a rank is taken to have waited as long as is usual.
  std::vector<Nanoseconds> totals;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    Lateness& own = all[rank];
    if (own.meetings == 0) continue;
    Nanoseconds missed = 0;
    for (std::size_t i = 0; i < usual.size(); ++i) missed += waits[rank].covers(i) ? 0 : usual[i];
    own.is_partial = waits[rank].each.size() < usual.size();
    own.by_chance = by_chance;
    own.behind = -totals.emplace_back(own.waited + missed);
  }
  if (totals.empty()) return all;
  const Nanoseconds middle = median_of(std::move(totals));
  for (Lateness& each : all) each.behind += each.meetings > 0 ? middle : 0;
  return all;
}

std::vector<std::size_t> late_ranks(const std::vector<Lateness>& lateness, Nanoseconds time) {
  constexpr double noticeable = 0.03;
  const auto worst = std::ranges::max_element(lateness, {}, &Lateness::behind);
  // Among ranks that all wait much, one always waits a little less than the middle one.
  if (worst == lateness.end() || ratio(worst->behind, time) < noticeable ||
      3 * worst->behind < worst->waited || worst->behind < worst->by_chance)
    return {};
  std::vector<std::size_t> late;
  for (std::size_t i = 0; i < lateness.size(); ++i) {
    if (2 * lateness[i].behind >= worst->behind) late.push_back(i);
  }
  return late;
}

std::optional<std::size_t> straggler_among(const std::vector<Lateness>& lateness,
                                           const std::vector<std::size_t>& late) {
  if (late.empty()) return std::nullopt;
  return std::ranges::max(late, {}, [&](std::size_t i) { return lateness[i].held_up; });
}

}  // namespace copyscope
