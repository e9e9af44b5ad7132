// What a person adds to a run's timeline, and how they have arranged it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profiling/base/intervals.h"

namespace copyscope {

enum class NoteKind { Text, Arrow, Span };
constexpr int note_kind_count = 3;
std::string_view name_of(NoteKind kind);  ///< "note", "arrow", "range"

/// Text points at `start` on `track`. An arrow goes from there to `end` on `end_track`. A span covers all
/// tracks from `start` to `end`. Tracks are named by their keys.
struct Note {
  NoteKind kind = NoteKind::Text;
  std::string text{};
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  std::string track{};
  std::string end_track{};
  std::optional<Nanoseconds> label_at{};  ///< Where its label was dragged to.

  Interval time() const { return {std::min(start, end), std::max(start, end)}; }
  Note shifted(Nanoseconds by) const;
  /// Its text in lines that fit over a timeline.
  std::string lines() const;
  bool operator==(const Note&) const = default;
};

enum class Grouping { Engines, Streams, Both };
constexpr int grouping_count = 3;
std::string_view name_of(Grouping grouping);  ///< "engines"
/// Both, for any other word.
Grouping grouping_named(std::string_view name);

/// What a picture has besides its tracks.
inline constexpr std::array picture_parts{"title",  "figures", "ruler", "notes",
                                          "legend", "causes",  "chart", "footer"};

struct TrackChoices {
  Grouping grouping = Grouping::Both;
  std::set<std::string> folded{};  ///< The keys of tracks, and whole sections.
  std::set<std::string> pinned{};
  /// In lower case: the labels of tracks, whole or up to a comma, and any of `picture_parts`.
  std::set<std::string> left_out{};

  bool shows(std::string_view part) const;
  bool operator==(const TrackChoices&) const = default;
};

/// As JSON. Text that is not such JSON reads as no choices.
std::string write_track_choices(const TrackChoices& choices);
TrackChoices read_track_choices(std::string_view json);

/// Of the run on show, and of the one under it. Each has the times of its own run.
using StackedNotes = std::array<std::vector<Note>, 2>;

/// A slide. It belongs to the run that it shows on top.
struct NamedView {
  std::string name{};
  Interval time{};
  TrackChoices tracks{};
  std::string compared{};                    ///< The name of the run that is stacked under this one, if any.
  std::string compared_in{};                 ///< The Sweep::key of that run's sweep, if it is another.
  std::optional<std::size_t> lined_up_at{};  ///< The iteration at which the two runs' loops start together.
  double position = 0;                       ///< The slides of all runs are shown in the order of this.
  std::string caption{};
  std::optional<StackedNotes> notes{};  ///< With none of its own, it shows those of its runs.

  bool operator==(const NamedView&) const = default;
};

/// All but its name and its time, as JSON. Reading throws an exception of the JSON library.
std::string write_view_choices(const NamedView& view);
void read_view_choices(std::string_view text, NamedView& view);

struct Markup {
  std::vector<Note> notes{};
  std::vector<NamedView> views{};
  std::map<std::string, bool> answers{};  ///< To the questions of conditional findings, by their keys.

  bool operator==(const Markup&) const = default;
};

}  // namespace copyscope
