// Where each track goes, from top to bottom. Pure.
#pragma once

#include "gui/timeline/scene.h"

namespace copyscope {

struct PlacedTrack {
  const Track* track = nullptr;
  std::size_t pane = 0;
  int top = 0;
  int row_height = 0;  ///< From one row to the next.
  /// It is one thin row or, for a rank's own track, the rank's other tracks are hidden.
  bool folded = false;
  bool pinned = false;

  bool is_rank() const { return track->group == TrackGroup::Rank; }
  int rows() const { return folded || is_rank() ? 1 : std::max(1, static_cast<int>(track->rows.size())); }
  int height() const { return row_height * rows(); }
};

/// Of a section, which can be folded, or of a pane.
struct PlacedHeading {
  std::string text;
  int top = 0;
  int height = 0;
  bool is_section = false;
  bool folded = false;
  std::string key = text;  ///< What TrackChoices::folded knows a section by.
};

struct PlacedPane {
  int top = 0;  ///< Of its rows of notes, under which its tracks follow.
  int note_rows = 0;
  int bottom = 0;
};

/// Pinned tracks come first. Scrolling moves all else, and has been applied.
struct TrackLayout {
  static constexpr int note_row_height = 23;
  /// How many rows of that height a note with this many lines takes.
  static int rows_of(std::int64_t lines) { return static_cast<int>((2 * lines + 3) / 3); }

  std::vector<PlacedTrack> tracks;
  std::vector<PlacedHeading> headings;
  std::vector<PlacedPane> panes;
  int pinned_height = 0;
  int height = 0;  ///< More than was offered, if even the thinnest rows do not fit.
};

/// A rank starts folded. So if the key of its track is in `choices.folded`, the user has unfolded it.
inline bool is_unfolded(const TrackChoices& choices, const Track& rank) {
  return choices.folded.contains(rank.key());
}

/// Makes the rows as tall as fits in `height` pixels, within reason.
TrackLayout lay_out_tracks(const Scene& scene, int height);

}  // namespace copyscope
