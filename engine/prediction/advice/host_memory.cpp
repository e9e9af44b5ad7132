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

}  // namespace

Bytes memory_behind(const std::vector<std::vector<HostCopy>>& all_series) {
  std::vector<Interval> all_seen;
  Bytes covered = 0;
  double unseen = 0;
  for (const std::vector<HostCopy>& series : all_series) {
    std::vector<Interval> seen;
    for (const HostCopy& copy : series) {
      if (copy.address) seen.push_back({*copy.address, *copy.address + copy.bytes});
    }
    all_seen.insert(all_seen.end(), seen.begin(), seen.end());
    // Downloads that land where the uploads came from, for example, add no memory.
    const Bytes before = std::exchange(covered, covered_by(all_seen));
    unseen += ratio(covered - before, covered_by(seen)) * unseen_memory(series, seen);
  }
  return as_bytes(static_cast<double>(covered) + unseen);
}

CopySort sort_of_copy(EventKind direction, Bytes bytes) {
  return {direction, std::bit_width(static_cast<std::uint64_t>(bytes))};
}

HostMemory pageable_memory_of(const Structure& structure, Stage stage, bool is_program,
                              const std::set<CopySort>& sorts) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const ProcessStructure& lead = structure.lead();
  const Dependencies& graph = structure.dependencies();
  struct Series {
    std::vector<HostCopy> copies{};
    std::vector<std::uint32_t> iterations{};
  };
  std::map<CopySort, Series> all;
  for (const EventId call : lead.calls) {
    const EventId work = graph.first_work(call);
    if (work == none || !is_transfer(events.kind[work]) || !trace.is_pageable(work) ||
        events.bytes[work] <= 0 || graph.next_work(work) != none)
      continue;
    const CopySort sort = sort_of_copy(events.kind[work], events.bytes[work]);
    const Nanoseconds time = events.start[call];
    const bool counts = structure.scope().is_whole()
                            ? !is_program || time >= lead.start_up
                            : interval_at(structure.scope().windows(lead.process), time) != none;
    const LoopPosition position = position_in_loops(lead, time);
    if (!counts || !sorts.contains(sort) || (is_program && position.loop != stage)) continue;
    const std::optional<Interval> host =
        addresses_of_copy(trace, call, events.kind[work], events.bytes[work], true);
    Series& series = all[sort];
    series.copies.push_back({events.bytes[work], host ? std::optional(host->start) : std::nullopt});
    series.iterations.push_back(position.iteration);
  }

  // With no addresses, a loop that computes is taken to use the same buffers in each iteration. Any other
  // copy has memory of its own.
  const bool reuses = stage == outside_loops || lead.loops[stage].launches;
  std::vector<std::vector<HostCopy>> with_addresses;
  std::map<std::uint32_t, double> by_iteration;
  double used_once = 0;
  for (auto& [sort, series] : all) {
    if (std::ranges::any_of(series.copies, [](const HostCopy& copy) { return copy.address.has_value(); })) {
      with_addresses.push_back(std::move(series.copies));
      continue;
    }
    for (std::size_t i = 0; i < series.copies.size(); ++i) {
      const std::uint32_t iteration = series.iterations[i];
      (reuses && iteration != none ? by_iteration[iteration] : used_once) +=
          static_cast<double>(series.copies[i].bytes);
    }
  }
  double largest_iteration = 0;
  double all_iterations = 0;
  for (const auto& [iteration, bytes] : by_iteration) {
    largest_iteration = std::max(largest_iteration, bytes);
    all_iterations += bytes;
  }
  const double certain = static_cast<double>(memory_behind(with_addresses)) + used_once;
  return {as_bytes(certain + largest_iteration), as_bytes(certain + all_iterations)};
}

}  // namespace copyscope
