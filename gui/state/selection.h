#pragma once

#include <array>

#include "engine/app/report/comparison.h"
#include "engine/app/session/slides.h"
#include "gui/state/document.h"
#include "gui/state/job.h"
#include "gui/state/study.h"

namespace copyscope {

/// An item in the timeline of the run on show, which is side 0, or of the run that it is compared with.
struct Pick {
  TimelineItem item;
  std::size_t side = 0;

  bool operator==(const Pick&) const = default;
};

/// An iteration of one of the loops of the whole run on show.
struct IterationIndex {
  std::size_t loop = 0;
  std::size_t iteration = 0;

  bool operator==(const IterationIndex&) const = default;
};

struct RangeTotals {
  std::vector<DeviceTotals> devices;
  std::vector<TimeBudget> budgets;
};

/// The one selection that every view shares: the run on show, the run that it is compared with, and what is
/// picked or measured in their timelines.
///
/// A listener to any signal may read all of it, so each change is complete before its first signal is sent.
/// Construct it before anything else that listens to the document: it must be the first to hear of a reset.
class Selection : public QObject {
  Q_OBJECT

 public:
  explicit Selection(const Document& document);

  const std::optional<RunIndex>& index() const { return index_; }
  /// Null if no run is on show. Do not keep them: adding a run moves them.
  const Sweep* sweep() const;
  /// Once its events are loaded it has its phases and loops, and is limited to the subject.
  const Run* run() const;
  /// The same with the totals that its verdict is about.
  const Run* focus() const;
  /// A copy of the sweep, in which the run on show is as `run` gives it.
  Sweep sweep_as_shown() const;

  /// The part of the run, and of a job the rank, that the verdict and the findings are about.
  const Subject& subject() const { return subject_; }
  /// Of that subject. Null until the run's events are loaded.
  std::shared_ptr<const Structure> structure() const;
  /// Of all of the run, whatever the subject is. Empty until its events are loaded.
  const std::optional<Study>& whole() const { return sides_[0].loaded.whole; }
  /// The phases and loops of all of the run. Null unless it is a program's, and loaded.
  const ProgramSummary* program() const { return whole() ? whole()->run.program.get() : nullptr; }

  /// The other run, alone in a copy of its sweep. It may be from another file, and then has no index.
  const std::optional<Sweep>& other() const { return other_; }
  const std::optional<RunIndex>& other_index() const { return other_index_; }
  bool other_is_from_a_file() const { return other_ && !other_index_ && !other_is_predicted_; }
  /// A and B on one footing: both limited to the subject or, if B lacks that, both whole. There must be two
  /// runs. Do not keep them.
  std::pair<RunRef, RunRef> compared() const;
  /// Of those two. Empty if there are not two, or while their loops or their subject are being worked out.
  std::optional<Comparison> comparison() const;

  /// Null until the run's events are unpacked, or if it has none.
  const std::shared_ptr<const LaneIndex>& lanes(std::size_t side = 0) const {
    return sides_.at(side).loaded.lanes;
  }
  bool loading() const { return sides_[0].loader.running() || sides_[1].loader.running(); }
  const QString& load_error() const { return sides_[0].error; }

  const std::optional<Pick>& pick() const { return pick_; }
  const std::optional<Interval>& range() const { return range_; }
  /// Of the run on show within that range, once they are worked out.
  const std::optional<RangeTotals>& range_totals() const { return range_totals_; }
  /// The one that fills the timeline, if one does.
  const std::optional<IterationIndex>& iteration() const { return iteration_; }

  /// The slide on show, if one is. Choosing another run or comparison leaves it.
  std::optional<SlideIndex> slide_index() const;
  const NamedView* slide() const;
  /// Of that side: the slide's own if it has them, and otherwise the run's.
  const std::vector<Note>& notes(std::size_t side) const;

  void show_slide(SlideIndex index);
  /// The runs and the view stay.
  void leave_slide();
  /// The user's choice, which ends any following.
  void show_run(RunIndex index);
  /// Takes effect once its totals are worked out. If the run is still loading, it opens with this subject.
  void limit_to(const Subject& subject);
  void compare_with(RunIndex index);
  /// With a prediction, which is taken as it is, or with nothing.
  void compare_with(std::optional<Sweep> prediction);
  /// With the only run of a sweep from another file.
  void compare_with_file(Sweep alone);

  void select(const std::optional<Pick>& pick);
  /// Selects, and asks the timeline to bring it into view.
  void go_to(const Pick& pick);
  void go_to(EventId event, std::size_t side = 0);
  /// The same for an event of the run on show, which the timeline then zooms to.
  void zoom_to(EventId event);
  /// Selects the gap that adds most to a share of the run's time, and asks the timeline to fit it.
  void go_to_worst(std::uint32_t device, const TimeShare& share);
  void measure(const std::optional<Interval>& range);
  void set_iteration(const std::optional<IterationIndex>& iteration);

  /// Shows each new run of the last sweep as it comes. At the end it shows the fastest or, if two runs of one
  /// sweep were stacked, their namesakes.
  void start_following();
  /// Call after start_following. At the end, the last variant is stacked under the one that is on show now.
  void follow_new_variant();
  void finish_following();

 signals:
  void run_changed();
  /// The subject has changed. It comes after run_changed, as the figures of `run` have changed too.
  void limit_changed();
  void limit_refused(const QString& reason);
  void other_changed();
  /// The other run has caught up with the subject.
  void other_limit_changed();
  void iteration_changed();
  /// A slide was chosen, perhaps the same one again, or it was left.
  void slide_changed();
  void lanes_changed(std::size_t side);
  void pick_changed();
  void range_changed();
  void reveal_requested(bool fit);

 private:
  struct Side {
    LoadedRun loaded;
    QString error;
    Job loader{"Loading the timeline"};
    Job limiter{"Adding up the range"};
  };

  /// These two send no signal, so that a change of both runs is complete before any listener looks.
  void set_run(const std::optional<RunIndex>& index);
  void set_other(std::optional<Sweep> other, const std::optional<RunIndex>& index);
  void announce_run();
  void announce_other();

  /// Forgets everything that pointed into the session, whose runs have been replaced or renumbered.
  void start_over();
  void show(RunIndex index);
  void stack(std::optional<Sweep> other, const std::optional<RunIndex>& index);
  void load(std::size_t side, const Subject& subject = {});
  void finish_loading(std::size_t side);
  void limit_other();
  /// The studies hold copies of the runs, whose notes and answers may have changed since.
  void copy_markup();
  const Study* study() const;

  const Document& document_;
  std::optional<RunIndex> index_;
  Subject subject_;
  std::optional<Sweep> other_;
  std::optional<RunIndex> other_index_;
  bool other_is_predicted_ = false;
  std::array<Side, 2> sides_;
  std::optional<IterationIndex> iteration_;
  std::optional<Pick> pick_;
  std::optional<Interval> range_;
  std::optional<RangeTotals> range_totals_;
  std::optional<std::size_t> slide_;  ///< Among the views of the run on show.
  std::size_t slides_of_run_ = 0;
  bool following_ = false;
  std::array<std::string, 2> followed_pair_;
  bool follows_new_variant_ = false;
  Job adder_{"Adding up the range"};
  Job gap_finder_{"Looking for the gap"};
};

}  // namespace copyscope
