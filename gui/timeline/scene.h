// All that a timeline shows, as plain data. The screen and pictures draw the same scenes.
#pragma once

#include "engine/app/report/comparison.h"
#include "gui/state/search.h"
#include "gui/timeline/geometry.h"

namespace copyscope {

/// One run. Two are stacked on one time axis.
struct Pane {
  std::shared_ptr<const LaneIndex> index;
  std::string title{};        ///< Shown if there are two.
  std::vector<Note> notes{};  ///< With times on the axis.
  Nanoseconds shift = 0;      ///< Added to its trace's times to give the axis's, which are the first pane's.
  Nanoseconds compared_end = 0;  ///< If there are two: where what is compared ends, on the axis.
  // Of a job, as positions among its ranks.
  std::uint32_t lead = none;  ///< The rank that the verdict and the findings are about.
  std::uint32_t straggler = none;
  std::vector<std::size_t> late{};  ///< The straggler, and the ranks that are about as late.

  bool is_late(std::size_t rank) const { return std::ranges::count(late, rank) > 0; }
};

/// An arrow from a call to its work or, if it `waits`, from other work to the work that it held up.
struct Link {
  Pick from;
  Pick to;
  bool waits = false;
};

struct Scene {
  std::vector<Pane> panes{};
  TrackChoices tracks{};
  std::optional<std::pair<double, double>> range{};  ///< In nanoseconds; by default everything.
  std::string difference{};                          ///< Of the shorter pane from the other: "2.1× as fast".
  Basis basis = Basis::Whole;                        ///< Of that difference.
  /// Two runs that are compared by iteration are lined up at this one, or else at their typical ones.
  std::optional<std::size_t> lined_up_at{};
  bool all_links = false;  ///< From every call to its work, where they are few.
  /// A job that does not fit shows only its first ranks and those that matter, to leave room for the rest.
  bool few_ranks = false;

  std::optional<StackedNotes> slide_notes{};  ///< Shown in place of the runs' own.

  std::optional<Pick> selected{};
  std::vector<Link> links{};
  std::optional<Interval> measured{};

  // Only on the screen.
  bool interactive = false;
  int scroll = 0;
  std::optional<Pick> hovered{};
  std::string hovered_track{};  ///< Whose label the pointer is on.
  std::string current_track{};  ///< Where the keys act.
  std::size_t current_pane = 0;
  EventList matches{};
  std::optional<double> cursor{};  ///< What comes after it is veiled.
  std::optional<Note> unfinished_arrow{};
  std::optional<Note> evidence{};  ///< The stretch that a finding is about, with that finding's title.

  /// Where the axis ends.
  Nanoseconds length() const;
  /// Where it starts. That is before 0 if the second run was moved back to line it up.
  Nanoseconds earliest() const;
  /// Moved and resized to lie on the axis.
  Viewport clamped(const Viewport& view) const;
  Interval on_axis(const Pick& pick) const;
  /// An iteration of the first pane with a margin, and all of the other pane's that is lined up with it.
  Interval view_of_iteration(Interval iteration) const;
  /// Makes `run` the only pane.
  void show(RunRef run, std::shared_ptr<const LaneIndex> index);
  /// Adds `b` under `a`, which is on show, and lines the two up.
  void stack(RunRef a, RunRef b, std::shared_ptr<const LaneIndex> index);
  /// Sets `selected` and its links.
  void select(const std::optional<Pick>& pick);
};

}  // namespace copyscope
