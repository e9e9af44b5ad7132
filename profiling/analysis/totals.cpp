#include "profiling/analysis/totals.h"

#include <algorithm>
#include <cmath>

#include "profiling/structure/coverage.h"

namespace copyscope {
namespace {

struct DeviceTally {
  DeviceTotals totals;
  Nanoseconds first = 0;
  Coverage coverage{};
  Coverage without_communication{};
  Union communication{};
  Union upload{};
  Union download{};

  void add(const Trace& trace, EventId id, Interval time, const TimeFilter& filter) {
    const EventColumns& events = trace.columns();
    const EventKind kind = events.kind[id];
    totals.overlap += coverage.add(kind, time).overlap.length();
    if (trace.is_communication(id)) {
      communication.add(time);
    } else {
      totals.compute_overlap += without_communication.add(kind, time).overlap.length();
    }
    if (kind == EventKind::Kernel) ++totals.kernels;
    if (is_copy(kind)) ++totals.copies;
    if (!is_transfer(kind)) return;
    if (trace.is_pageable(id)) ++totals.pageable_copies;
    (kind == EventKind::Upload ? upload : download).add(time);
    DirectionTotals& direction = kind == EventKind::Upload ? totals.upload : totals.download;
    ++direction.copies;
    if (events.bytes[id] == unknown_bytes) direction.bytes.reset();
    if (direction.bytes) *direction.bytes += bytes_within(trace, id, filter);
  }

  DeviceTotals finish() {
    totals.span = coverage.busy.reach - first;
    totals.idle = totals.span - coverage.busy.length;
    totals.kernel = coverage.kernel.length;
    totals.compute = without_communication.kernel.length;
    totals.communication = communication.length;
    totals.transfer = coverage.transfer.length;
    totals.upload.busy = upload.length;
    totals.download.busy = download.length;
    return totals;
  }
};

}  // namespace

std::optional<double> DirectionTotals::bandwidth_over(Nanoseconds time) const {
  if (bytes.value_or(0) <= 0 || time <= 0) return std::nullopt;
  return ratio(*bytes, time);
}

Bytes bytes_within(const Trace& trace, EventId copy, const TimeFilter& filter) {
  const EventColumns& events = trace.columns();
  const Interval whole{events.start[copy], events.end[copy]};
  const Nanoseconds part = filter.read(whole).length();
  return part == whole.length()
             ? events.bytes[copy]
             : std::llround(static_cast<double>(events.bytes[copy]) * ratio(part, whole.length()));
}

std::vector<DeviceTotals> device_totals(const Trace& trace, const Scope& scope) {
  const TimeFilter& filter = scope.filter();
  const EventColumns& events = trace.columns();
  std::map<std::uint32_t, DeviceTally> tallies;
  std::vector<DeviceTally*> tally_of_place(trace.tables().places.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_gpu_work(events.kind[id]) || !scope.holds(trace, id)) continue;
    const Interval time = filter.read({events.start[id], events.end[id]});
    DeviceTally*& tally = tally_of_place[events.place[id]];
    if (const std::uint32_t device = trace.place(id).device; tally == nullptr)
      tally = &tallies.try_emplace(device, DeviceTally{{device, trace.device_name(device)}, time.start})
                   .first->second;
    tally->add(trace, id, time, filter);
  }
  std::vector<DeviceTotals> totals;
  totals.reserve(tallies.size());
  for (auto& [device, tally] : tallies) totals.push_back(tally.finish());
  return totals;
}

}  // namespace copyscope
