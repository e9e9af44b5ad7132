// A trace laid out for a timeline. Lanes whose items do not overlap each other share a Row, and a Track has
// as many rows as it has events at once.
#pragma once

#include <memory>

#include "profiling/analysis/causes.h"
#include "profiling/analysis/lane.h"

namespace copyscope {

struct Row {
  std::vector<Lane> lanes;
};

enum class TrackGroup { Ranges, Host, Stall, Engine, Bandwidth, Summary, Stream };

struct Track {
  TrackGroup group = TrackGroup::Host;
  std::string section;  ///< The heading that it stands under, if any.
  std::string label;
  std::vector<Row> rows{};  ///< A bandwidth track has none: it is drawn from its device's engines.
  std::uint32_t device = none;

  /// The same for the like track of another run.
  std::string key() const { return section + '/' + label; }
};

/// Something on a timeline: an event, or a stretch of a device's overlap or idleness.
struct TimelineItem {
  LaneKind kind = LaneKind::Idle;
  Interval time{};
  EventId event = none;
  std::uint32_t device = none;  ///< Of a stretch.

  bool operator==(const TimelineItem&) const = default;
};

TimelineItem item_for_event(const Trace& trace, EventId event);
TimelineItem item_in(const Track& track, const Lane& lane, std::size_t item);

/// A trace, its tracks from top to bottom, and its explanations. Immutable, so any thread may read it. Its
/// parts point to each other, so it stays where it is made.
struct LaneIndex {
  explicit LaneIndex(Trace events) : trace(std::move(events)) {}
  LaneIndex(const LaneIndex&) = delete;
  LaneIndex& operator=(const LaneIndex&) = delete;
  ~LaneIndex() = default;

  Trace trace;
  std::vector<Track> tracks;
  std::unique_ptr<const Explainer> explainer;
  bool several_owners = false;  ///< It has several devices or processes, which only the sections tell apart.
};

/// Linear in the events, on all cores.
std::shared_ptr<const LaneIndex> index_lanes(Trace trace, const Task& task = {});

/// The item that follows or precedes `from` in a track, in order of start. `from` may be of another track.
std::optional<TimelineItem> neighbour_in(const Track& track, const TimelineItem& from, bool forward);

}  // namespace copyscope
