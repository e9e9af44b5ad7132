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
  TrackPacker() = default;
  explicit TrackPacker(bool copies_times) : copies_times_(copies_times) {}

  void add(const Trace& trace, EventId id) {
    const EventColumns& events = trace.columns();
    const LaneKind kind = lane_kind(trace, id);
    const std::size_t row = take_row({events.start[id], events.end[id]}, kind == LaneKind::Kernel);
    if (row == rows_.size()) rows_.emplace_back();
    std::vector<Lane>& lanes = rows_[row].lanes;
    const bool pageable = trace.is_pageable(id);
    auto lane = std::ranges::find_if(
        lanes, [&](const Lane& each) { return each.kind() == kind && each.pageable() == pageable; });
    if (lane == lanes.end()) lane = lanes.emplace(lane, kind, pageable, &events, copies_times_);
    lane->add(id);
  }

  bool empty() const { return rows_.empty(); }
  std::vector<Row> take_rows() { return std::move(rows_); }

 private:
  template <class Value>
  using LeastFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

  /// A kernel starts on the multiprocessors that the one before it has left, so kernels that take turns still
  /// overlap by a wave of blocks. That is up to a quarter of a short one, and is not worth a second row.
  bool takes_turns_with_last(Interval kernel) const {
    constexpr double most_shared = 0.3;
    return last_is_kernel_ &&
           static_cast<double>(last_.end - kernel.start) <=
               most_shared * static_cast<double>(std::min(last_.length(), kernel.length()));
  }

  std::size_t take_row(Interval time, bool is_kernel) {
    if (last_.end <= time.start || (is_kernel && takes_turns_with_last(time))) {
      last_ = time;
      last_is_kernel_ = is_kernel;
      return 0;
    }
    for (; !taken_.empty() && taken_.top().first <= time.start; taken_.pop()) free_.push(taken_.top().second);
    const std::size_t row = free_.empty() ? rows_.size() : free_.top();
    if (!free_.empty()) free_.pop();
    taken_.emplace(time.end, row);
    return row;
  }

  bool copies_times_ = false;
  std::vector<Row> rows_;
  Interval last_{};  ///< Of the first row.
  bool last_is_kernel_ = false;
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

/// In the order in which data passes them, and then the rest.
constexpr std::array engine_labels{"Upload", "Kernels", "Communication", "Download", "Copies, memsets"};
constexpr std::size_t download_engine = 3;

std::size_t engine_of(LaneKind kind) {
  switch (kind) {
    case LaneKind::Upload: return 0;
    case LaneKind::Kernel: return 1;
    case LaneKind::Communication: return 2;
    case LaneKind::Download: return download_engine;
    default: return engine_labels.size() - 1;
  }
}

struct DevicePackers {
  std::map<std::uint32_t, std::array<TrackPacker, engine_labels.size()>> engines;  ///< By process.
  Coverage coverage;
  Lane overlap{LaneKind::Overlap, false, nullptr};
  Lane idle{LaneKind::Idle, false, nullptr};
  bool has_sizes = false;

  void add(const Trace& trace, EventId id) {
    const EventColumns& events = trace.columns();
    const EventKind kind = events.kind[id];
    engines[trace.place(id).process].at(engine_of(lane_kind(trace, id))).add(trace, id);
    const Coverage::Change change = coverage.add(kind, {events.start[id], events.end[id]});
    overlap.add(change.overlap);
    idle.add(change.idle);
    has_sizes = has_sizes || (is_transfer(kind) && events.bytes[id] > 0);
  }
};

struct RankPackers {
  TrackPacker work{true};
  TrackPacker communication{true};
  Union work_time;
  Union communication_time;
  bool overlaps = false;  ///< Communication ran beside other work.

  void add(const Trace& trace, EventId id) {
    const Interval time{trace.columns().start[id], trace.columns().end[id]};
    const bool communicates = trace.is_communication(id);
    (communicates ? communication : work).add(trace, id);
    (communicates ? communication_time : work_time).add(time);
    overlaps = overlaps || (communicates ? work_time : communication_time).reach > time.start;
  }

  std::vector<Row> take_rows(bool in_two_bands) {
    std::vector<Row> rows = work.take_rows();
    std::vector<Row> lower = communication.take_rows();
    for (std::size_t i = 0; i < lower.size(); ++i) {
      lower[i].is_lower = in_two_bands;
      if (in_two_bands || i > 0 || rows.empty()) {
        rows.push_back(std::move(lower[i]));
      } else {
        rows.front().lanes.push_back(std::move(lower[i].lanes.front()));
      }
    }
    return rows;
  }
};

std::vector<Track> host_tracks(const LaneIndex& index, const Task& task) {
  const Trace& trace = index.trace;
  auto threads = sort_into<ThreadPackers>(
      trace, false, [](const Place& place) { return Place{place.process, place.thread}; },
      [&](ThreadPackers& thread, EventId id) {
        const EventKind kind = trace.columns().kind[id];
        if (kind == EventKind::Range) return thread.ranges.add(trace, id);
        (kind == EventKind::Overhead ? thread.stalls : thread.calls).add(trace, id);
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
    const std::string section = index.several_processes ? process_title(trace, place.process) : "";
    const std::uint32_t rank = index.rank_at(place.process, none);
    const std::string number = counts[place.process] > 1 ? fmt::format(" {}", ++numbers[place.process]) : "";
    const std::string name = trace.host_name(place.process, place.thread);
    const auto add = [&](TrackGroup group, const std::string& label, TrackPacker& packer) {
      if (!packer.empty()) tracks.push_back({group, section, label, packer.take_rows(), none, rank});
    };
    add(TrackGroup::Ranges, "Ranges" + number, thread.ranges);
    add(TrackGroup::Host, name.empty() ? "Host thread" + number : name, thread.calls);
    add(TrackGroup::Stall, "Driver, tracer" + number, thread.stalls);
  }
  return tracks;
}

/// Each process has its own engines. Bandwidth and idleness are the GPU's, so where processes share it, those
/// two belong to no rank.
void add_device_tracks(const LaneIndex& index, std::uint32_t device, DevicePackers& packers,
                       const std::string& title, std::vector<Track>& tracks) {
  const bool is_shared = packers.engines.size() > 1;
  std::string section;
  std::uint32_t rank = none;
  const auto add_bandwidth = [&] {
    if (packers.has_sizes) tracks.push_back({TrackGroup::Bandwidth, section, "Bandwidth", {}, device, rank});
  };
  for (auto& [process, engines] : packers.engines) {
    section = index.ranks.empty() || !index.several_processes
                  ? title
                  : fmt::format("{}, GPU {}", process_title(index.trace, process), device);
    rank = index.rank_at(process, device);
    for (std::size_t i = 0; i < engines.size(); ++i) {
      if (!engines.at(i).empty())
        tracks.push_back(
            {TrackGroup::Engine, section, engine_labels.at(i), engines.at(i).take_rows(), device, rank});
      if (i == download_engine && !is_shared) add_bandwidth();
    }
  }
  if (is_shared) {
    section = fmt::format("Shared GPU {}", device);
    rank = none;
    add_bandwidth();
  }
  packers.idle.add(Interval{packers.coverage.busy.reach, index.trace.length()});
  tracks.push_back({TrackGroup::Summary, section, "Overlap, idle", std::vector<Row>(1), device, rank});
  for (Lane* lane : {&packers.overlap, &packers.idle})
    tracks.back().rows[0].lanes.push_back(std::move(*lane));
}

std::vector<Track> engine_tracks(const LaneIndex& index, const Task& task) {
  auto devices = sort_into<DevicePackers>(
      index.trace, true, [](const Place& place) { return Place{.device = place.device}; },
      [&](DevicePackers& device, EventId id) { device.add(index.trace, id); }, task);
  std::vector<Track> tracks;
  for (auto& [place, device] : devices) {
    add_device_tracks(index, place.device, device,
                      devices.size() > 1 ? fmt::format("GPU {}", place.device) : "By engine", tracks);
  }
  return tracks;
}

std::vector<Track> stream_tracks(const LaneIndex& index, bool several_devices, const Task& task) {
  const Trace& trace = index.trace;
  auto streams = sort_into<TrackPacker>(
      trace, true, std::identity(), [&](TrackPacker& stream, EventId id) { stream.add(trace, id); }, task);
  std::vector<Track> tracks;
  for (auto& [place, stream] : streams) {
    std::string section = index.several_processes ? process_title(trace, place.process) + ", " : "";
    if (several_devices) section += fmt::format("GPU {}, ", place.device);
    section += section.empty() ? "By stream" : "by stream";
    tracks.push_back({TrackGroup::Stream, section,
                      place.stream == none ? "Page migrations" : "Stream " + trace.stream_name(place),
                      stream.take_rows(), place.device, index.rank_at(place.process, place.device)});
    // Its key, which sessions store, stays as it was made.
    if (Track& track = tracks.back();
        place.stream != none && trace.stream_order(place) == StreamOrder::Legacy)
      track.label = looks_numeric(trace.stream_name(place)) ? track.label + " (default)" : "Default stream";
  }
  return tracks;
}

std::vector<Track> rank_tracks(const LaneIndex& index, const Task& task) {
  if (index.ranks.empty()) return {};
  auto owners = sort_into<RankPackers>(
      index.trace, true,
      [](const Place& place) { return Place{.process = place.process, .device = place.device}; },
      [&](RankPackers& owner, EventId id) { owner.add(index.trace, id); }, task);
  // All ranks are drawn alike, so that they can be held against each other.
  const bool in_two_bands =
      std::ranges::any_of(owners, [](const auto& each) { return each.second.overlaps; });
  std::vector<Track> tracks;
  for (std::uint32_t i = 0; i < index.ranks.size(); ++i) {
    const Rank& rank = index.ranks[i];
    tracks.push_back({TrackGroup::Rank, rank.title, "GPU work",
                      owners[{.process = rank.process, .device = rank.device}].take_rows(in_two_bands),
                      rank.device, i});
  }
  return tracks;
}

void find_ranks(LaneIndex& index) {
  const std::vector<Rank> ranks = ranks_of(index.trace);
  for (std::uint32_t i = 0; ranks.size() > 1 && i < ranks.size(); ++i) {
    index.ranks.push_back(ranks[i]);
    index.rank_positions[{.process = ranks[i].process, .device = ranks[i].device}] = i;
    // The threads of a process that is several ranks serve them all.
    const auto [threads, is_first] = index.rank_positions.try_emplace({.process = ranks[i].process}, i);
    if (!is_first) threads->second = none;
  }
}

void add_waiting(const LaneIndex& index, Row& row) {
  const auto lane = std::ranges::find(row.lanes, LaneKind::Communication, &Lane::kind);
  if (lane == row.lanes.end()) return;
  const Collectives& collectives = index.explainer->dependencies()->collectives();
  Lane waiting(LaneKind::Waiting, false, nullptr);
  for (std::size_t i = 0; i < lane->size(); ++i)
    waiting.add(Interval{lane->time(i).start, collectives.moving_from(index.trace, lane->event(i))});
  if (waiting.size() > 0) row.waiting = std::move(waiting);
}

/// Notes what a frame would otherwise look for among thousands of tracks.
void survey_tracks(LaneIndex& index) {
  index.tracks_of_ranks.resize(index.ranks.size());
  for (std::size_t i = 0; i < index.tracks.size(); ++i) {
    const Track& track = index.tracks[i];
    if (track.group == TrackGroup::Rank) index.tracks_of_ranks[track.rank].first = i;
    if (track.rank != none) index.tracks_of_ranks[track.rank].end = i + 1;
    for (const Row& row : track.rows) {
      if (row.waiting) index.kinds.insert(LaneKind::Waiting);
      for (const Lane& lane : row.lanes) {
        if (lane.size() > 0) index.kinds.insert(lane.kind());
        if (lane.pageable() && !index.pageable) index.pageable = lane.kind();
      }
    }
  }
}

}  // namespace

std::string process_title(const Trace& trace, std::uint32_t process) {
  const std::string name = trace.host_name(process);
  return name.empty() ? fmt::format("Process {}", process) : name;
}

TimelineItem item_for_event(const Trace& trace, EventId event) {
  const EventColumns& events = trace.columns();
  return {lane_kind(trace, event), {events.start[event], events.end[event]}, event};
}

TimelineItem item_in(const Track& track, const Lane& lane, std::size_t item) {
  return {lane.kind(), lane.whole_time(item), lane.event(item),
          lane.event(item) == none ? track.device : none};
}

std::shared_ptr<const LaneIndex> index_lanes(Trace trace, const Task& task) {
  const auto index = std::make_shared<LaneIndex>(std::move(trace));
  std::set<std::uint32_t> processes;
  std::set<std::uint32_t> devices;
  for (const Place& place : index->trace.tables().places) {
    processes.insert(place.process);
    if (place.device != none) devices.insert(place.device);
  }
  index->several_processes = processes.size() > 1;
  index->several_owners = processes.size() > 1 || devices.size() > 1;
  if (index->several_owners) find_ranks(*index);
  std::array<std::vector<Track>, 4> groups;
  constexpr std::size_t jobs = 5;
  parallel_for(jobs, [&](std::size_t job) {
    const Task part = task.part(static_cast<double>(job) / jobs, static_cast<double>(job + 1) / jobs);
    // The longest come first, so that the cores end together.
    if (job == 0) index->explainer = std::make_unique<Explainer>(index->trace, part);
    if (job == 1) groups[2] = engine_tracks(*index, part);
    if (job == 2) groups[3] = stream_tracks(*index, devices.size() > 1, part);
    if (job == 3) groups[1] = host_tracks(*index, part);
    if (job == 4) groups[0] = rank_tracks(*index, part);
  });
  for (std::vector<Track>& group : groups) std::ranges::move(group, std::back_inserter(index->tracks));
  std::ranges::stable_sort(index->tracks, {}, &Track::rank);
  parallel_for(index->tracks.size(), [&](std::size_t track) {
    for (Row& row : index->tracks[track].rows) add_waiting(*index, row);
  });
  survey_tracks(*index);
  return index;
}

std::uint32_t LaneIndex::rank_at(std::uint32_t process, std::uint32_t device) const {
  const auto found = rank_positions.find({.process = process, .device = device});
  return found == rank_positions.end() ? none : found->second;
}

std::uint32_t LaneIndex::rank_of(EventId event) const {
  const Place& place = trace.place(event);
  return rank_at(place.process, is_gpu_work(trace.columns().kind[event]) ? place.device : none);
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
