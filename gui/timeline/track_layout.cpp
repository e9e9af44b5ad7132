#include "gui/timeline/track_layout.h"

#include <algorithm>
#include <optional>

namespace copyscope {
namespace {

constexpr int tallest_row = 34;
constexpr int thinnest_row = 13;

bool is_shown(TrackGroup group, Grouping grouping) {
  if (group == TrackGroup::Engine) return grouping != Grouping::Streams;
  return group != TrackGroup::Stream || grouping != Grouping::Engines;
}

TrackLayout lay_out_with(const LaneIndex& index, Grouping grouping, int row_height) {
  TrackLayout layout;
  const int gap = row_height >= 20 ? 5 : 3;
  std::optional<TrackGroup> previous;
  for (const Track& track : index.tracks) {
    if (!is_shown(track.group, grouping)) continue;
    if (grouping == Grouping::Both && previous != track.group &&
        (track.group == TrackGroup::Engine || track.group == TrackGroup::Stream)) {
      layout.headings.push_back(
          {track.group == TrackGroup::Engine ? "By engine" : "By stream", layout.height});
      layout.height += TrackLayout::heading_height;
    }
    previous = track.group;
    // Many kernels at once share the room of a few rows.
    constexpr int most_full_rows = 4;
    const auto rows = static_cast<int>(track.rows.size());
    const int shared = std::max(2, row_height * std::min(rows + 1, most_full_rows + 1) / (2 * rows));
    const bool is_strip = track.group == TrackGroup::Summary || track.group == TrackGroup::Stall;
    const int height = is_strip ? std::max(thinnest_row, row_height * 3 / 5) : shared;
    layout.height += layout.tracks.emplace_back(PlacedTrack{&track, layout.height, height}).height() + gap;
  }
  return layout;
}

}  // namespace

const Row* TrackLayout::row_at(double y) const {
  for (const PlacedTrack& placed : tracks) {
    if (y >= placed.top && y < placed.top + placed.height())
      return &placed.track->rows[static_cast<std::size_t>((y - placed.top) / placed.row_height)];
  }
  return nullptr;
}

TrackLayout lay_out_tracks(const LaneIndex& index, Grouping grouping, int height) {
  for (int row_height = tallest_row;; --row_height) {
    TrackLayout layout = lay_out_with(index, grouping, row_height);
    if (layout.height <= height || row_height == thinnest_row) return layout;
  }
}

}  // namespace copyscope
