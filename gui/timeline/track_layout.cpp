#include "gui/timeline/track_layout.h"

#include <algorithm>

namespace copyscope {
namespace {

constexpr int tallest_row = 40;
constexpr int thinnest_row = 13;

bool is_shown(TrackGroup group, Grouping grouping) {
  if (group == TrackGroup::Engine) return grouping != Grouping::Streams;
  return group != TrackGroup::Stream || grouping != Grouping::Engines;
}

int height_of_a_row(const Track& track, int usual) {
  const auto rows = static_cast<int>(track.rows.size());
  switch (track.group) {
    case TrackGroup::Summary:
    case TrackGroup::Stall: return std::max(thinnest_row, usual * 3 / 5);
    case TrackGroup::Bandwidth: return usual + 12;
    // Ranges are of no use without their names.
    case TrackGroup::Ranges: return std::clamp(usual, thinnest_row + 1, 19);
    default: break;
  }
  // Many kernels at once share the room of a few rows.
  constexpr int most_full_rows = 4;
  return std::max(2, usual * std::min(rows + 1, most_full_rows + 1) / (2 * rows));
}

class TrackPlacer {
 public:
  TrackPlacer(const Scene& scene, int row_height, bool with_bandwidth)
      : scene_(scene), row_height_(row_height), with_bandwidth_(with_bandwidth) {}

  TrackLayout run() && {
    for (std::size_t pane = 0; pane < scene_.panes.size(); ++pane) {
      for (const Track& track : scene_.panes[pane].index->tracks) {
        if (scene_.tracks.pinned.contains(track.key())) place(track, pane, true);
      }
    }
    if (y_ > 0) y_ += 2;
    layout_.pinned_height = y_;
    y_ -= scene_.scroll;
    for (std::size_t pane = 0; pane < scene_.panes.size(); ++pane) place_pane(pane);
    layout_.height = y_ + scene_.scroll;
    return std::move(layout_);
  }

 private:
  void place(const Track& track, std::size_t pane, bool pinned) {
    // Deep ranges would push the GPU out of sight, so they start folded, to their outermost row.
    const bool ranges = track.group == TrackGroup::Ranges;
    const bool folded = scene_.tracks.folded.contains(track.key()) != (ranges && track.rows.size() > 3);
    const int row_height = folded && !ranges ? thinnest_row - 1 : height_of_a_row(track, row_height_);
    const PlacedTrack placed{&track, pane, y_, row_height, folded, pinned};
    y_ += layout_.tracks.emplace_back(placed).height() + (row_height_ >= 20 ? 5 : row_height_ >= 15 ? 3 : 2);
  }

  void add_heading(const std::string& text, bool is_section, bool folded) {
    y_ += layout_.headings
              .emplace_back(PlacedHeading{text, y_, row_height_ >= 16 ? 23 : 17, is_section, folded})
              .height;
  }

  void place_pane(std::size_t number) {
    constexpr std::int64_t most_note_rows = 5;
    const Pane& pane = scene_.panes[number];
    if (number > 0) y_ += row_height_ / 3;
    if (scene_.panes.size() > 1) add_heading(pane.title, false, false);
    std::int64_t notes = 0;
    for (const Note& note : pane.notes)
      notes +=
          note.kind == NoteKind::Arrow ? 0 : TrackLayout::rows_of(std::ranges::count(note.lines(), '\n') + 1);
    PlacedPane& placed =
        layout_.panes.emplace_back(PlacedPane{y_, static_cast<int>(std::min(most_note_rows, notes))});
    y_ += placed.note_rows * TrackLayout::note_row_height;
    const bool headed = scene_.tracks.grouping == Grouping::Both || pane.index->several_owners;
    std::string section;
    for (const Track& track : pane.index->tracks) {
      if (!is_shown(track.group, scene_.tracks.grouping) || scene_.tracks.pinned.contains(track.key()))
        continue;
      if (track.group == TrackGroup::Bandwidth && !with_bandwidth_) continue;
      const bool hidden = headed && scene_.tracks.folded.contains(track.section);
      if (headed && track.section != section) add_heading(track.section, true, hidden);
      section = track.section;
      if (!hidden) place(track, number, false);
    }
    placed.bottom = y_;
  }

  const Scene& scene_;
  int row_height_;
  bool with_bandwidth_;
  int y_ = 0;
  TrackLayout layout_;
};

}  // namespace

TrackLayout lay_out_tracks(const Scene& scene, int height) {
  // Seeing both of two runs matters more than their bandwidth.
  const bool with_bandwidth =
      scene.panes.size() < 2 || TrackPlacer(scene, thinnest_row, true).run().height <= height;
  int fits = thinnest_row;
  for (int most = tallest_row; fits < most;) {
    const int middle = (fits + most + 1) / 2;
    TrackPlacer(scene, middle, with_bandwidth).run().height <= height ? fits = middle : most = middle - 1;
  }
  return TrackPlacer(scene, fits, with_bandwidth).run();
}

}  // namespace copyscope
