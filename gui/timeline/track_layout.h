// Where each track goes, from top to bottom. Pure.
#pragma once

#include "profiling/analysis/lanes.h"

namespace copyscope {

enum class Grouping { Engines, Streams, Both };

struct PlacedTrack {
  const Track* track = nullptr;
  int top = 0;
  int row_height = 0;  ///< From one row to the next.

  int height() const { return row_height * static_cast<int>(track->rows.size()); }
};

struct PlacedHeading {
  const char* text = "";
  int top = 0;
};

struct TrackLayout {
  static constexpr int heading_height = 24;

  std::vector<PlacedTrack> tracks;
  std::vector<PlacedHeading> headings;
  int height = 0;  ///< More than was offered, if even the thinnest rows do not fit.

  /// Null between the tracks.
  const Row* row_at(double y) const;
};

/// Makes the rows as tall as fits in `height` pixels, within reason.
TrackLayout lay_out_tracks(const LaneIndex& index, Grouping grouping, int height);

}  // namespace copyscope
