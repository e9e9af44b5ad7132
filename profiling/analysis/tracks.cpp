#include "profiling/analysis/tracks.h"

#include <array>
#include <queue>
#include <set>

#include <fmt/core.h>

#include "profiling/base/parallel.h"
#include "profiling/structure/coverage.h"

namespace copyscope {
namespace {

/// Puts each event in the first row that has room.
class TrackPacker {
 public:
  void add(const Trace& trace, EventId id) {
    const EventColumns& events = trace.columns();
    const std::size_t row = take_row({events.start[id], events.end[id]});
    if (row == rows_.size()) rows_.emplace_back();
    std::vector<Lane>& lanes = rows_[row].lanes;
    const LaneKind kind = lane_kind(events.kind[id]);
    const bool pageable = trace.is_pageable(id);
    auto lane = std::ranges::find_if(
        lanes, [&](const Lane& each) { return each.kind() == kind && each.pageable() == pageable; });
    if (lane == lanes.end()) lane = lanes.emplace(lane, kind, pageable, &events);
    lane->add(id);
  }

  bool empty() const { return rows_.empty(); }
  std::vector<Row> take_rows() { return std::move(rows_); }

 private:
  template <class Value>
  using LeastFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

  std::size_t take_row(Interval time) {
    if (first_row_end_ <= time.start) {
      first_row_end_ = time.end;
      return 0;
    }
    for (; !taken_.empty() && taken_.top().first <= time.start; taken_.pop()) free_.push(taken_.top().second);
    const std::size_t row = free_.empty() ? rows_.size() : free_.top();
    if (!free_.empty()) free_.pop();
    taken_.emplace(time.end, row);
    return row;
  }

  std::vector<Row> rows_;
  Nanoseconds first_row_end_ = 0;
  LeastFirst<std::pair<Nanoseconds, std::size_t>> taken_;
  LeastFirst<std::size_t> free_;
};

/// Calls `add(owner, event)` for each event of GPU work, or of the host. Places with the same key share an
/// owner.
template <class Owner, class Key, class Add>
std::map<Place, Owner> sort_into(const Trace& trace, bool gpu_work, const Key& key, const Add& add,
                                 const Task& task) {
  std::map<Place, Owner> owners;
  std::vector<Owner*> owner_of_place(trace.tables().places.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    if (is_gpu_work(trace.columns().kind[id]) != gpu_work) continue;
    Owner*& owner = owner_of_place[trace.columns().place[id]];
    if (owner == nullptr) owner = &owners[key(trace.place(id))];
    add(*owner, id);
  }
  return owners;
}

struct ThreadPackers {
  TrackPacker ranges;
  TrackPacker calls;
  TrackPacker stalls;
};

struct DevicePackers {
  /// In the order in which data passes them, and then the rest.
  std::array<TrackPacker, 4> engines;
  Coverage coverage;
  Lane overlap{LaneKind::Overlap, false, nullptr};
  Lane idle{LaneKind::Idle, false, nullptr};
  bool has_sizes = false;

  void add(const Trace& trace, EventId id) {
    const EventColumns& events = trace.columns();
    const EventKind kind = events.kind[id];
    engines
        .at(kind == EventKind::Upload     ? 0
            : kind == EventKind::Kernel   ? 1
            : kind == EventKind::Download ? 2
                                          : 3)
        .add(trace, id);
    const Coverage::Change change = coverage.add(kind, {events.start[id], events.end[id]});
    overlap.add(change.overlap);
    idle.add(change.idle);
    has_sizes = has_sizes || (is_transfer(kind) && events.bytes[id] > 0);
  }
};

std::string process_title(const Trace& trace, std::uint32_t process) {
  const std::string name = trace.host_name(process);
  return name.empty() ? fmt::format("Process {}", process) : name;
}

std::vector<Track> host_tracks(const Trace& trace, bool several_processes, const Task& task) {
  auto threads = sort_into<ThreadPackers>(
      trace, false, [](const Place& place) { return Place{place.process, place.thread}; },
      [&](ThreadPackers& thread, EventId id) {
        const EventKind kind = trace.columns().kind[id];
        (kind == EventKind::Range      ? thread.ranges
         : kind == EventKind::Overhead ? thread.stalls
                                       : thread.calls)
            .add(trace, id);
      },
      task);
  // What the tracer does on threads of its own holds nobody up.
  std::erase_if(threads,
                [](const auto& each) { return each.second.calls.empty() && each.second.ranges.empty(); });
  std::map<std::uint32_t, int> counts;
  for (const auto& [place, thread] : threads) ++counts[place.process];
  std::map<std::uint32_t, int> numbers;
  std::vector<Track> tracks;
  for (auto& [place, thread] : threads) {
    const std::string section = several_processes ? process_title(trace, place.process) : "";
    const std::string number = counts[place.process] > 1 ? fmt::format(" {}", ++numbers[place.process]) : "";
    const std::string name = trace.host_name(place.process, place.thread);
    const auto add = [&](TrackGroup group, const std::string& label, TrackPacker& packer) {
      if (!packer.empty()) tracks.push_back({group, section, label, packer.take_rows()});
    };
    add(TrackGroup::Ranges, "Ranges" + number, thread.ranges);
    add(TrackGroup::Host, name.empty() ? "Host thread" + number : name, thread.calls);
    add(TrackGroup::Stall, "Driver, tracer" + number, thread.stalls);
  }
  return tracks;
}

std::vector<Track> engine_tracks(const Trace& trace, const Task& task) {
  auto devices = sort_into<DevicePackers>(
      trace, true, [](const Place& place) { return Place{.device = place.device}; },
      [&](DevicePackers& device, EventId id) { device.add(trace, id); }, task);
  constexpr std::array labels{"Upload", "Kernels", "Download", "Copies, memsets"};
  std::vector<Track> tracks;
  for (auto& [place, device] : devices) {
    const std::string section = devices.size() > 1 ? fmt::format("GPU {}", place.device) : "By engine";
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (!device.engines.at(i).empty())
        tracks.push_back(
            {TrackGroup::Engine, section, labels.at(i), device.engines.at(i).take_rows(), place.device});
      if (i == 2 && device.has_sizes)
        tracks.push_back({TrackGroup::Bandwidth, section, "Bandwidth", {}, place.device});
    }
    device.idle.add(Interval{device.coverage.busy.reach, trace.length()});
    tracks.push_back({TrackGroup::Summary, section, "Overlap, idle", std::vector<Row>(1), place.device});
    for (Lane* lane : {&device.overlap, &device.idle})
      tracks.back().rows[0].lanes.push_back(std::move(*lane));
  }
  return tracks;
}

std::vector<Track> stream_tracks(const Trace& trace, bool several_processes, bool several_devices,
                                 const Task& task) {
  auto streams = sort_into<TrackPacker>(
      trace, true, std::identity(), [&](TrackPacker& stream, EventId id) { stream.add(trace, id); }, task);
  std::vector<Track> tracks;
  for (auto& [place, stream] : streams) {
    std::string section = several_processes ? process_title(trace, place.process) + ", " : "";
    if (several_devices) section += fmt::format("GPU {}, ", place.device);
    section += section.empty() ? "By stream" : "by stream";
    tracks.push_back({TrackGroup::Stream, section,
                      place.stream == none ? "Page migrations" : "Stream " + trace.stream_name(place),
                      stream.take_rows(), place.device});
  }
  return tracks;
}

}  // namespace

TimelineItem item_for_event(const Trace& trace, EventId event) {
  const EventColumns& events = trace.columns();
  return {lane_kind(events.kind[event]), {events.start[event], events.end[event]}, event};
}

TimelineItem item_in(const Track& track, const Lane& lane, std::size_t item) {
  return {lane.kind(), lane.time(item), lane.event(item), lane.event(item) == none ? track.device : none};
}

std::shared_ptr<const LaneIndex> index_lanes(Trace trace, const Task& task) {
  const auto index = std::make_shared<LaneIndex>(std::move(trace));
  std::set<std::uint32_t> processes;
  std::set<std::uint32_t> devices;
  for (const Place& place : index->trace.tables().places) {
    processes.insert(place.process);
    if (place.device != none) devices.insert(place.device);
  }
  index->several_owners = processes.size() > 1 || devices.size() > 1;
  std::array<std::vector<Track>, 3> groups;
  constexpr std::size_t jobs = 4;
  parallel_for(jobs, [&](std::size_t job) {
    const Task part = task.part(static_cast<double>(job) / jobs, static_cast<double>(job + 1) / jobs);
    if (job == 0) groups[1] = engine_tracks(index->trace, part);
    if (job == 1) groups[2] = stream_tracks(index->trace, processes.size() > 1, devices.size() > 1, part);
    if (job == 2) index->explainer = std::make_unique<Explainer>(index->trace, part);
    if (job == 3) groups[0] = host_tracks(index->trace, processes.size() > 1, part);
  });
  for (std::vector<Track>& group : groups) std::ranges::move(group, std::back_inserter(index->tracks));
  return index;
}

std::optional<TimelineItem> neighbour_in(const Track& track, const TimelineItem& from, bool forward) {
  const auto order = [](const TimelineItem& item) { return std::pair(item.time.start, item.event); };
  std::optional<TimelineItem> nearest;
  for (const Row& row : track.rows) {
    for (const Lane& lane : row.lanes) {
      const auto start = static_cast<double>(from.time.start);
      const std::size_t last = std::min(lane.size(), lane.started_before(start + 1) + 1);
      for (std::size_t i = std::max<std::size_t>(1, lane.started_before(start)) - 1; i < last; ++i) {
        const TimelineItem item = item_in(track, lane, i);
        if (order(item) == order(from) || (order(item) > order(from)) != forward) continue;
        if (!nearest || (order(item) < order(*nearest)) == forward) nearest = item;
      }
    }
  }
  return nearest;
}

}  // namespace copyscope
