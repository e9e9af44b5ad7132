#include "profiling/analysis/totals.h"

#include <algorithm>

namespace copyscope {
namespace {

struct DeviceTally {
  DeviceTotals totals;
  std::optional<Interval> span;
  IntervalSet busy, kernel, transfer, upload, download;

  void add(const Trace& trace, EventId id) {
    const EventColumns& events = trace.columns();
    const Interval time{events.start[id], events.end[id]};
    const EventKind kind = events.kind[id];
    span = span ? Interval{span->start, std::max(span->end, time.end)} : time;
    busy.add(time);
    if (kind == EventKind::Kernel) {
      ++totals.kernels;
      kernel.add(time);
    }
    if (is_copy(kind)) ++totals.copies;
    if (!is_transfer(kind)) return;
    if (trace.is_pageable(id)) ++totals.pageable_copies;
    transfer.add(time);
    (kind == EventKind::Upload ? upload : download).add(time);
    DirectionTotals& direction = kind == EventKind::Upload ? totals.upload : totals.download;
    ++direction.copies;
    if (events.bytes[id] == unknown_bytes) direction.bytes.reset();
    if (direction.bytes) *direction.bytes += events.bytes[id];
  }

  DeviceActivity finish() const {
    DeviceActivity activity{totals, busy.complement(*span), kernel.intersection(transfer)};
    activity.totals.span = span->length();
    activity.totals.idle = activity.idle.length();
    activity.totals.kernel = kernel.length();
    activity.totals.transfer = transfer.length();
    activity.totals.overlap = activity.overlap.length();
    activity.totals.upload.busy = upload.length();
    activity.totals.download.busy = download.length();
    return activity;
  }
};

}  // namespace

std::optional<double> DirectionTotals::bandwidth_over(Nanoseconds time) const {
  if (bytes.value_or(0) <= 0 || time <= 0) return std::nullopt;
  return ratio(*bytes, time);
}

std::map<std::uint32_t, DeviceActivity> device_activity(const Trace& trace) {
  std::map<std::uint32_t, DeviceTally> tallies;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (is_gpu_work(trace.columns().kind[id])) tallies[trace.place(id).device].add(trace, id);
  }
  std::map<std::uint32_t, DeviceActivity> devices;
  for (auto& [device, tally] : tallies) {
    tally.totals.id = device;
    tally.totals.name = trace.device_name(device);
    devices[device] = tally.finish();
  }
  return devices;
}

std::vector<DeviceTotals> device_totals(const Trace& trace) {
  std::vector<DeviceTotals> totals;
  for (const auto& [device, activity] : device_activity(trace)) totals.push_back(activity.totals);
  return totals;
}

}  // namespace copyscope
