// A trace laid out for a timeline. Lanes whose items do not overlap each other share a Row, and a Track has
// as many rows as it has events at once. In a job, each rank has one more track, which holds all its GPU work
// and stands for its other tracks while they are folded away.
#pragma once

#include <memory>
#include <set>

#include "profiling/analysis/causes.h"
#include "profiling/analysis/lane.h"
#include "profiling/structure/ranks.h"

namespace copyscope {

struct Row {
  std::vector<Lane> lanes;
  std::optional<Lane> waiting{};  ///< When its collectives waited for their last ranks, if they ever did.
  /// A rank's rows are drawn over each other. Where communication runs beside other work, it is drawn in a
  /// band of its own under that work.
  bool is_lower = false;
};

enum class TrackGroup { Ranges, Host, Stall, Engine, Bandwidth, Summary, Stream, Rank };

struct Track {
  TrackGroup group = TrackGroup::Host;
  std::string section;  ///< The heading that it stands under, if any.
  std::string label;
  std::vector<Row> rows{};  ///< A bandwidth track has none: it is drawn from its device's engines.
  std::uint32_t device = none;
  std::uint32_t rank = none;  ///< A position among LaneIndex::ranks, if the track is one rank's alone.
  std::string path = section + '/' + label;

  /// The same for the like track of another run. Sessions store it.
  const std::string& key() const { return path; }
};

/// Where a rank's tracks are among all. The first of them is of TrackGroup::Rank.
struct RankTracks {
  std::size_t first = 0;
  std::size_t end = 0;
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
  bool several_processes = false;
  /// Empty unless it is a job. Their tracks come first, and then those that several ranks share or none has.
  std::vector<Rank> ranks;
  std::vector<RankTracks> tracks_of_ranks;
  std::set<LaneKind> kinds;          ///< That it has items of.
  std::optional<LaneKind> pageable;  ///< The first of those that has pageable copies.

  const Track& track_of_rank(std::size_t position) const { return tracks[tracks_of_ranks[position].first]; }
  /// The position of the one rank that an event belongs to, or `none`.
  std::uint32_t rank_of(EventId event) const;
  /// The same for a process's work on a device or, with `none` for the device, for its threads.
  std::uint32_t rank_at(std::uint32_t process, std::uint32_t device) const;
  /// What rank_at looks up.
  std::map<Place, std::uint32_t> rank_positions;
};

/// Its name, such as "Rank 3", or else "Process 4711".
std::string process_title(const Trace& trace, std::uint32_t process);

/// Linear in the events, on all cores.
std::shared_ptr<const LaneIndex> index_lanes(Trace trace, const Task& task = {});

/// The item that follows or precedes `from` in a track, in order of start. `from` may be of another track.
std::optional<TimelineItem> neighbour_in(const Track& track, const TimelineItem& from, bool forward);

}  // namespace copyscope
