// A trace laid out for a timeline, so that drawing costs a binary search a pixel, however many events there
// are.
//
// A Lane holds items of one kind that do not overlap, with a running total of their durations. The busy time
// of any stretch is then a difference of two totals. Lanes whose items do not overlap each other share a Row,
// and a Track has as many rows as it has events at once. Building it is linear in the events.
#pragma once

#include <memory>
#include <string>

#include "profiling/analysis/intervals.h"
#include "profiling/trace/trace.h"

namespace copyscope {

enum class LaneKind {
  Upload,
  Download,
  LocalCopy,
  Kernel,
  Memset,
  Call,
  Sync,
  Overhead,
  HostWork,
  Overlap,
  Idle
};

class Lane {
 public:
  Lane(LaneKind kind, bool pageable) : kind_(kind), pageable_(pageable) {}

  /// In order of time. Overlap and idle stretches have no event.
  void add(Interval time, EventId event = none);

  LaneKind kind() const { return kind_; }
  bool pageable() const { return pageable_; }
  std::size_t size() const { return starts_.size(); }
  Interval time(std::size_t item) const {
    return {starts_[item], starts_[item] + busy_[item + 1] - busy_[item]};
  }
  EventId event(std::size_t item) const { return events_.empty() ? none : events_[item]; }
  /// The durations of the items before this one, added up.
  Nanoseconds busy_before(std::size_t item) const { return busy_[item]; }
  /// How many items start before `time`, given that at least `least` do.
  std::size_t started_before(double time, std::size_t least = 0) const;

 private:
  LaneKind kind_;
  bool pageable_;
  std::vector<Nanoseconds> starts_;
  std::vector<Nanoseconds> busy_{0};
  std::vector<EventId> events_;
};

struct Row {
  std::vector<Lane> lanes;
};

enum class TrackGroup { Host, Stall, Engine, Summary, Stream };

struct Track {
  TrackGroup group = TrackGroup::Host;
  std::string label;
  std::vector<Row> rows;
};

/// A trace and its tracks, from top to bottom. Immutable, so any thread may read it.
struct LaneIndex {
  Trace trace;
  std::vector<Track> tracks;
};

std::shared_ptr<const LaneIndex> index_lanes(Trace trace);

/// Something on a timeline: an event, or a stretch of overlap or idleness.
struct TimelineItem {
  LaneKind kind = LaneKind::Idle;
  Interval time{};
  EventId event = none;

  bool operator==(const TimelineItem&) const = default;
};

TimelineItem item_for_event(const Trace& trace, EventId event);

}  // namespace copyscope
