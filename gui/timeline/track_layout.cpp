#include "gui/timeline/track_layout.h"

#include <algorithm>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr int tallest_row = 40;
constexpr int thinnest_row = 13;
/// More ranks than this must be scrolled through anyway, so their rows need not be the thinnest.
constexpr std::size_t most_ranks_in_view = 16;
constexpr int roomy_rank_row = 18;
/// Among the folded keys, it undoes Scene::few_ranks.
constexpr const char* all_ranks_key = "All ranks";

bool is_shown(TrackGroup group, Grouping grouping) {
  if (group == TrackGroup::Engine) return grouping != Grouping::Streams;
  return group != TrackGroup::Stream || grouping != Grouping::Engines;
}

int height_of_a_row(const Track& track, int usual) {
  const auto rows = static_cast<int>(track.rows.size());
  switch (track.group) {
    case TrackGroup::Summary:
    case TrackGroup::Stall: return std::max(thinnest_row, usual * 3 / 5);
    case TrackGroup::Rank: return usual;
    case TrackGroup::Bandwidth: return usual + 12;
    // Ranges are of no use without their names.
    case TrackGroup::Ranges: return std::clamp(usual, thinnest_row + 1, 19);
    default: break;
  }
  // Many kernels at once share the room of a few rows.
  constexpr int most_full_rows = 4;
  return std::max(2, usual * std::min(rows + 1, most_full_rows + 1) / (2 * rows));
}

int gap_between_tracks(int row_height) {
  if (row_height >= 20) return 5;
  return row_height >= 15 ? 3 : 2;
}

class TrackPlacer {
 public:
  /// What is `crowded` does not fit whole, even with the thinnest rows.
  TrackPlacer(const Scene& scene, int row_height, bool crowded)
      : scene_(scene),
        row_height_(row_height),
        // Seeing both of two runs matters more than their bandwidth.
        with_bandwidth_(!crowded || scene.panes.size() < 2),
        few_ranks_(crowded && scene.few_ranks) {}

  TrackLayout run() && {
    for (std::size_t pane = 0; pane < scene_.panes.size(); ++pane) {
      if (scene_.tracks.pinned.empty()) break;
      for (const Track& track : scene_.panes[pane].index->tracks) {
        if (scene_.tracks.pinned.contains(track.key()) && scene_.tracks.shows(track.label))
          place(track, pane, true);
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
    constexpr std::size_t most_rows_unfolded = 3;
    const bool ranges = track.group == TrackGroup::Ranges;
    const bool folded =
        scene_.tracks.folded.contains(track.key()) != (ranges && track.rows.size() > most_rows_unfolded);
    const int row_height = folded && !ranges ? thinnest_row - 1 : height_of_a_row(track, row_height_);
    PlacedTrack placed{&track, pane, y_, row_height, folded, pinned};
    if (placed.is_rank()) {
      const bool are_many = !scene_.few_ranks && scene_.panes[pane].index->ranks.size() > most_ranks_in_view;
      placed.folded = !is_unfolded(scene_.tracks, track);
      placed.row_height = are_many || !placed.folded ? std::max(roomy_rank_row, row_height_) : row_height_;
    }
    y_ += layout_.tracks.emplace_back(placed).height() + gap_between_tracks(row_height_);
  }

  void add_heading(const std::string& text, bool is_section, bool folded) {
    y_ += layout_.headings
              .emplace_back(PlacedHeading{text, y_, row_height_ >= 16 ? 23 : 17, is_section, folded})
              .height;
  }

  bool is_wanted(const Track& track) const {
    return is_shown(track.group, scene_.tracks.grouping) && scene_.tracks.shows(track.label) &&
           !scene_.tracks.pinned.contains(track.key()) &&
           (track.group != TrackGroup::Bandwidth || with_bandwidth_);
  }

  /// Whether it is the late or the analysed rank of either run, so that such a rank can be seen in both.
  bool stands_out(const Rank& rank) const {
    for (const Pane& pane : scene_.panes) {
      for (const std::uint32_t position : {pane.lead, pane.straggler}) {
        if (position != none && pane.index->ranks[position].number == rank.number) return true;
      }
    }
    return false;
  }

  void place_ranks(std::size_t number) {
    constexpr std::size_t most_kept_whole = 6;
    constexpr std::size_t first_few = 4;
    const LaneIndex& index = *scene_.panes[number].index;
    const bool may_shorten = few_ranks_ && index.ranks.size() > most_kept_whole;
    const bool shortens = may_shorten && !scene_.tracks.folded.contains(all_ranks_key);
    std::int64_t left_out = 0;
    for (std::size_t rank = 0; rank < index.ranks.size(); ++rank) {
      const auto [first, end] = index.tracks_of_ranks[rank];
      const Track& own = index.tracks[first];
      const bool unfolded = is_unfolded(scene_.tracks, own);
      if (is_wanted(own)) {
        const bool matters = unfolded || rank < first_few || stands_out(index.ranks[rank]);
        if (shortens && !matters) {
          ++left_out;
        } else {
          place(own, number, false);
        }
      } else if (unfolded) {
        // Its own track is pinned, far from the others.
        add_heading(own.section, false, false);
      }
      for (std::size_t i = first + 1; unfolded && i < end; ++i) {
        if (is_wanted(index.tracks[i])) place(index.tracks[i], number, false);
      }
      if (unfolded) y_ += row_height_ / 3;
    }
    if (!may_shorten || (shortens && left_out == 0)) return;
    add_heading(shortens ? counted(left_out, "more rank") : "Fewer ranks", true, shortens);
    layout_.headings.back().key = all_ranks_key;
  }

  void place_pane(std::size_t number) {
    constexpr std::int64_t most_note_rows = 5;
    const Pane& pane = scene_.panes[number];
    if (number > 0) y_ += row_height_ / 3;
    if (scene_.panes.size() > 1) add_heading(pane.title, false, false);
    std::int64_t notes = 0;
    for (const Note& note : pane.notes) {
      if (scene_.tracks.shows("notes") && (note.kind != NoteKind::Arrow || !note.text.empty()))
        notes += TrackLayout::rows_of(std::ranges::count(note.lines(), '\n') + 1);
    }
    PlacedPane& placed =
        layout_.panes.emplace_back(PlacedPane{y_, static_cast<int>(std::min(most_note_rows, notes))});
    y_ += placed.note_rows * TrackLayout::note_row_height;
    const bool headed = scene_.tracks.grouping == Grouping::Both || pane.index->several_owners;
    place_ranks(number);
    const std::vector<RankTracks>& ranks = pane.index->tracks_of_ranks;
    std::string section;
    for (const Track& track : std::span(pane.index->tracks).subspan(ranks.empty() ? 0 : ranks.back().end)) {
      if (!is_wanted(track)) continue;
      // One process's threads need no heading at the top, but they do under its ranks.
      const std::string own = track.section.empty() && !ranks.empty() ? "Host" : track.section;
      const bool hidden = headed && scene_.tracks.folded.contains(own);
      if (headed && own != section) add_heading(own, true, hidden);
      section = own;
      if (!hidden) place(track, number, false);
    }
    placed.bottom = y_;
  }

  const Scene& scene_;
  int row_height_;
  bool with_bandwidth_;
  bool few_ranks_;
  int y_ = 0;
  TrackLayout layout_;
};

}  // namespace

TrackLayout lay_out_tracks(const Scene& scene, int height) {
  const bool crowded = TrackPlacer(scene, thinnest_row, false).run().height > height;
  // If even the thinnest rows do not fit, the search below is skipped. It is slow for hundreds of ranks.
  if (TrackLayout thinnest = TrackPlacer(scene, thinnest_row, crowded).run(); thinnest.height > height)
    return thinnest;
  int fits = thinnest_row;
  for (int most = tallest_row; fits < most;) {
    const int middle = (fits + most + 1) / 2;
    if (TrackPlacer(scene, middle, crowded).run().height <= height) {
      fits = middle;
    } else {
      most = middle - 1;
    }
  }
  return TrackPlacer(scene, fits, crowded).run();
}

}  // namespace copyscope
