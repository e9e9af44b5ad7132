#include "profiling/analysis/lanes.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "profiling/analysis/totals.h"

namespace copyscope {
namespace {

LaneKind lane_kind(EventKind kind) {
  switch (kind) {
    case EventKind::Upload: return LaneKind::Upload;
    case EventKind::Download: return LaneKind::Download;
    case EventKind::Kernel: return LaneKind::Kernel;
    case EventKind::Memset: return LaneKind::Memset;
    case EventKind::Call: return LaneKind::Call;
    case EventKind::Sync: return LaneKind::Sync;
    case EventKind::Overhead: return LaneKind::Overhead;
    case EventKind::HostWork: return LaneKind::HostWork;
    default: return LaneKind::LocalCopy;
  }
}

/// Puts each event in the first row that has room.
class TrackPacker {
 public:
  void add(const Trace& trace, EventId id) {
    const TimelineItem item = item_for_event(trace, id);
    const auto row = static_cast<std::size_t>(
        std::ranges::find_if(ends_, [&](Nanoseconds end) { return end <= item.time.start; }) - ends_.begin());
    if (row == rows_.size()) {
      rows_.emplace_back();
      ends_.emplace_back();
    }
    ends_[row] = item.time.end;
    std::vector<Lane>& lanes = rows_[row].lanes;
    const bool pageable = trace.is_pageable(id);
    auto lane = std::ranges::find_if(
        lanes, [&](const Lane& each) { return each.kind() == item.kind && each.pageable() == pageable; });
    if (lane == lanes.end()) lane = lanes.emplace(lane, item.kind, pageable);
    lane->add(item.time, id);
  }

  std::vector<Row> take_rows() { return std::move(rows_); }

 private:
  std::vector<Row> rows_;
  std::vector<Nanoseconds> ends_;
};

/// The engines, in the order in which data passes them.
constexpr std::array engine_labels{"Upload", "Kernels", "Download", "Copies, memsets"};

std::size_t engine_position(EventKind kind) {
  return kind == EventKind::Upload ? 0 : kind == EventKind::Kernel ? 1 : kind == EventKind::Download ? 2 : 3;
}

struct Packers {
  std::map<Place, TrackPacker> threads;
  std::map<Place, TrackPacker> stalls;
  std::map<std::pair<std::uint32_t, std::size_t>, TrackPacker> engines;
  std::map<Place, TrackPacker> streams;

  explicit Packers(const Trace& trace) {
    for (EventId id = 0; id < trace.size(); ++id) {
      const Place& place = trace.place(id);
      const EventKind kind = trace.columns().kind[id];
      if (is_gpu_work(kind)) {
        engines[{place.device, engine_position(kind)}].add(trace, id);
        streams[place].add(trace, id);
      } else {
        (kind == EventKind::Overhead ? stalls : threads)[{place.process, place.thread}].add(trace, id);
      }
    }
  }
};

Lane lane_of_stretches(LaneKind kind, const IntervalSet& stretches) {
  Lane lane(kind, false);
  for (const Interval& each : stretches.intervals()) lane.add(each);
  return lane;
}

}  // namespace

void Lane::add(Interval time, EventId event) {
  starts_.push_back(time.start);
  busy_.push_back(busy_.back() + time.length());
  if (event != none) events_.push_back(event);
}

std::size_t Lane::started_before(double time, std::size_t least) const {
  const auto before = [&](Nanoseconds start) { return static_cast<double>(start) < time; };
  // The next pixel's answer is near the last one's, so the search gallops from there.
  std::size_t reach = 1;
  for (; least + reach <= size() && before(starts_[least + reach - 1]); reach *= 2) least += reach;
  const Nanoseconds* first = starts_.data();
  return std::partition_point(first + least, first + std::min(size(), least + reach), before) - first;
}

TimelineItem item_for_event(const Trace& trace, EventId event) {
  const EventColumns& events = trace.columns();
  return {lane_kind(events.kind[event]), {events.start[event], events.end[event]}, event};
}

std::shared_ptr<const LaneIndex> index_lanes(Trace trace) {
  Packers packers(trace);
  const std::map<std::uint32_t, DeviceActivity> devices = device_activity(trace);
  const auto on_device = [&](std::uint32_t device, const std::string& label) {
    return devices.size() > 1 ? fmt::format("GPU {}: {}", device, label) : label;
  };

  std::vector<Track> tracks;
  for (auto& [thread, packer] : packers.threads) {
    const std::string label =
        packers.threads.size() > 1 ? fmt::format("Host thread {}", tracks.size() + 1) : "Host thread";
    tracks.push_back({TrackGroup::Host, label, packer.take_rows()});
  }
  // What the tracer does on threads of its own holds nobody up.
  for (auto& [thread, packer] : packers.stalls) {
    if (packers.threads.contains(thread))
      tracks.push_back({TrackGroup::Stall, "Driver, tracer", packer.take_rows()});
  }
  for (const auto& [device, activity] : devices) {
    for (auto& [engine, packer] : packers.engines) {
      if (engine.first == device)
        tracks.push_back(
            {TrackGroup::Engine, on_device(device, engine_labels.at(engine.second)), packer.take_rows()});
    }
    const Row summary{{lane_of_stretches(LaneKind::Overlap, activity.overlap),
                       lane_of_stretches(LaneKind::Idle, activity.idle)}};
    tracks.push_back({TrackGroup::Summary, on_device(device, "Overlap, idle"), {summary}});
  }
  for (auto& [stream, packer] : packers.streams) {
    tracks.push_back({TrackGroup::Stream,
                      on_device(stream.device, stream.stream == none ? "Page migrations"
                                                                     : "Stream " + trace.stream_name(stream)),
                      packer.take_rows()});
  }
  return std::make_shared<const LaneIndex>(LaneIndex{std::move(trace), std::move(tracks)});
}

}  // namespace copyscope
