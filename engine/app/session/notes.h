// What a person adds to a run's timeline, and how they have arranged it.
#pragma once

#include <map>
#include <set>
#include <string>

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

  Interval time() const { return {std::min(start, end), std::max(start, end)}; }
  /// Its text in lines that fit over a timeline.
  std::string lines() const;
  bool operator==(const Note&) const = default;
};

enum class Grouping { Engines, Streams, Both };
constexpr int grouping_count = 3;
std::string_view name_of(Grouping grouping);  ///< "engines"
/// Both, for any other word.
Grouping grouping_named(std::string_view name);

struct TrackChoices {
  Grouping grouping = Grouping::Both;
  std::set<std::string> folded{};  ///< The keys of tracks, and whole sections.
  std::set<std::string> pinned{};

  bool operator==(const TrackChoices&) const = default;
};

/// As JSON. Text that is not such JSON reads as no choices.
std::string write_track_choices(const TrackChoices& choices);
TrackChoices read_track_choices(std::string_view json);

struct NamedView {
  std::string name{};
  Interval time{};
  TrackChoices tracks{};
  std::string compared{};  ///< The name of the run of the same sweep that is stacked under this one, if any.

  bool operator==(const NamedView&) const = default;
};

/// Its tracks and what it is compared with, as JSON.
std::string write_view_choices(const NamedView& view);
void read_view_choices(std::string_view json, NamedView& view);

struct Markup {
  std::vector<Note> notes{};
  std::vector<NamedView> views{};
  std::map<std::string, bool> answers{};  ///< To the questions of conditional findings, by their keys.

  bool operator==(const Markup&) const = default;
};

}  // namespace copyscope
