#include "engine/prediction/advice/host_memory.h"

#include <bit>
#include <cmath>
#include <span>

namespace copyscope {
namespace {

/// No machine has this much, and sums that stop here cannot overflow.
constexpr double most_memory = 1e15;

Bytes as_bytes(double bytes) {
  return std::llround(std::min(bytes, most_memory));
}

Bytes covered_by(std::span<const Interval> places) {
  return union_of({places.begin(), places.end()}).length();
}

/// The bytes between the places that were seen, where the other copies may have gone. A gap that is far
/// larger than all that was `moved` lies between two allocations, and is no part of either.
double room_between(const std::vector<Interval>& seen, double moved) {
  constexpr double far_larger = 16;
  const IntervalSet places = union_of(seen);
  double room = 0;
  for (std::size_t i = 1; i < places.intervals().size(); ++i) {
    const auto gap = static_cast<double>(places.intervals()[i].start - places.intervals()[i - 1].end);
    if (gap <= far_larger * moved) room += gap;
  }
  return room;
}

/// The memory that only the copies with no address touched. They are taken to reach new memory as often as
/// the later half of the sample did, for as long as there is room for that between the places that were seen.
double unseen_memory(const std::vector<HostCopy>& series, const std::vector<Interval>& seen) {
  double seen_bytes = 0;
  double within = 0;  // The unseen bytes between the first and the last address; `outside` has the others.
  double outside = 0;
  double since_seen = 0;
  for (const HostCopy& copy : series) {
    if (copy.address) (seen_bytes == 0 ? outside : within) += std::exchange(since_seen, 0);
    (copy.address ? seen_bytes : since_seen) += static_cast<double>(copy.bytes);
  }
  outside += since_seen;
  // One address says nothing about the next.
  if (within + outside == 0 || seen.size() < 2) return 0;
  const std::size_t half = seen.size() / 2;
  double later_bytes = 0;
  for (const Interval& place : std::span(seen).subspan(half))
    later_bytes += static_cast<double>(place.length());
  double new_share =
      static_cast<double>(covered_by(seen) - covered_by(std::span(seen).first(half))) / later_bytes;
  if (within > 0) new_share = std::min(new_share, room_between(seen, seen_bytes + within) / within);
  return new_share * (within + outside);
}

/// The share of the places that begin an allocation. Parts of one array touch or overlap, or have room for
/// whole parts between them, while an allocator leaves a small gap for its header.
double share_of_allocations(std::vector<Interval> seen) {
  std::ranges::sort(seen, {}, &Interval::start);
  const auto twice = std::ranges::unique(seen, {}, &Interval::start);
  seen.erase(twice.begin(), twice.end());
  struct Neighbours {
    std::int64_t all = 0;
    std::int64_t apart = 0;
  };
  Neighbours close;
  Neighbours far;
  for (std::size_t i = 1; i < seen.size(); ++i) {
    const Bytes gap = seen[i].start - seen[i - 1].end;
    Neighbours& own = gap < seen[i].length() ? close : far;
    ++own.all;
    own.apart += gap > 0 && gap % seen[i].length() != 0 ? 1 : 0;
  }
  // Copies that were not seen may lie between far neighbours, so those say less.
  return close.all > 0 ? ratio(close.apart, close.all) : ratio(far.apart, far.all);
}

/// The pageable copies of one sort.
struct Series {
  std::vector<HostCopy> copies{};
  bool has_address = false;
  /// Of those in the scope: their number, and their bytes by iteration.
  std::int64_t counted = 0;
  std::map<std::uint32_t, double> bytes{};
};

std::map<CopySort, Series> pageable_copies(const Structure& structure, Stage stage, bool is_program,
                                           const std::set<CopySort>& sorts) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const ProcessStructure& lead = structure.lead();
  const Dependencies& graph = structure.dependencies();
  const bool is_whole = structure.scope().is_whole();
  std::map<CopySort, Series> all;
  for (EventId call = 0; call < trace.size(); ++call) {
    const EventId work = is_call(events.kind[call]) ? graph.first_work(call) : none;
    if (work == none || !is_transfer(events.kind[work]) || !trace.is_pageable(work) ||
        events.bytes[work] <= 0 || graph.next_work(work) != none || trace.place(call).process != lead.process)
      continue;
    const Bytes bytes = events.bytes[work];
    const CopySort sort = sort_of_copy(events.kind[work], bytes);
    if (!sorts.contains(sort)) continue;
    const Nanoseconds time = events.start[call];
    const LoopPosition position = position_in_loops(lead, time);
    const bool in_scope = is_whole ? !is_program || time >= lead.start_up
                                   : interval_at(structure.scope().windows(lead.process), time) != none;
    const bool counts = in_scope && (!is_program || position.loop == stage);
    if (!counts && (in_scope || is_whole)) continue;
    const std::optional<Interval> host = addresses_of_copy(trace, call, events.kind[work], bytes, true);
    Series& series = all[sort];
    series.copies.push_back({bytes, host ? std::optional(host->start) : std::nullopt});
    series.has_address = series.has_address || host;
    if (!counts) continue;
    ++series.counted;
    series.bytes[position.iteration] += static_cast<double>(bytes);
  }
  return all;
}

}  // namespace

HostMemory memory_behind(const std::vector<std::vector<HostCopy>>& all_series) {
  std::vector<Interval> all_seen;
  Bytes covered = 0;
  double bytes = 0;
  double places = 0;
  for (const std::vector<HostCopy>& series : all_series) {
    std::vector<Interval> seen;
    double seen_bytes = 0;
    for (const HostCopy& copy : series) {
      if (!copy.address) continue;
      seen.push_back({*copy.address, *copy.address + copy.bytes});
      seen_bytes += static_cast<double>(copy.bytes);
    }
    all_seen.insert(all_seen.end(), seen.begin(), seen.end());
    // Downloads that land where the uploads came from, for example, add no memory.
    const Bytes before = std::exchange(covered, covered_by(all_seen));
    if (covered == before) continue;
    const double added = static_cast<double>(covered - before) +
                         ratio(covered - before, covered_by(seen)) * unseen_memory(series, seen);
    bytes += added;
    places += added / (seen_bytes / static_cast<double>(seen.size()));
  }
  if (all_seen.empty()) return {};
  return {as_bytes(bytes), std::llround(std::max(1.0, places * share_of_allocations(std::move(all_seen))))};
}

CopySort sort_of_copy(EventKind direction, Bytes bytes) {
  return {direction, std::bit_width(static_cast<std::uint64_t>(bytes))};
}

MemoryToPin pageable_memory_of(const Structure& structure, Stage stage, bool is_program,
                               const std::set<CopySort>& sorts) {
  // With no addresses, a loop that computes is taken to use the same buffers in each iteration. Any other
  // copy has memory of its own. All of that is taken to be one block.
  const bool reuses = stage == outside_loops || structure.lead().loops[stage].launches;
  std::vector<std::vector<HostCopy>> with_addresses;
  std::map<std::uint32_t, double> by_iteration;
  double used_once = 0;
  std::int64_t unplaced = 0;
  for (auto& [sort, series] : pageable_copies(structure, stage, is_program, sorts)) {
    if (series.has_address) {
      with_addresses.push_back(std::move(series.copies));
      continue;
    }
    unplaced += series.counted;
    for (const auto& [iteration, bytes] : series.bytes)
      (reuses && iteration != none ? by_iteration[iteration] : used_once) += bytes;
  }
  double largest_iteration = 0;
  double all_iterations = 0;
  for (const auto& [iteration, bytes] : by_iteration) {
    largest_iteration = std::max(largest_iteration, bytes);
    all_iterations += bytes;
  }
  const HostMemory placed = memory_behind(with_addresses);
  const double certain = static_cast<double>(placed.bytes) + used_once;
  return {{as_bytes(certain + largest_iteration), placed.blocks + std::min<std::int64_t>(1, unplaced)},
          {as_bytes(certain + all_iterations), placed.blocks + unplaced}};
}

}  // namespace copyscope
