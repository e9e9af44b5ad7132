#pragma once

#include <array>

#include "gui/state/document.h"
#include "gui/state/job.h"
#include "profiling/analysis/tracks.h"

namespace copyscope {

/// An item in the timeline of the run on show, which is side 0, or of the run that it is compared with.
struct Pick {
  TimelineItem item;
  std::size_t side = 0;

  bool operator==(const Pick&) const = default;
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
  const Run* run() const;
  /// A copy of the sweep, in which the run on show is as `run` gives it.
  Sweep sweep_as_shown() const;

  /// The name of the range that `run` is limited to. Empty for all of it.
  const std::string& limit() const { return limit_; }

  /// The other run, alone in a copy of its sweep. It may be from another file, and then has no index.
  const std::optional<Sweep>& other() const { return other_; }
  const std::optional<RunIndex>& other_index() const { return other_index_; }

  /// Null until the run's events are unpacked, or if it has none.
  const std::shared_ptr<const LaneIndex>& lanes(std::size_t side = 0) const { return sides_.at(side).lanes; }
  bool loading() const { return sides_[0].loader.running() || sides_[1].loader.running(); }
  const QString& load_error() const { return sides_[0].error; }

  const std::optional<Pick>& pick() const { return pick_; }
  const std::optional<Interval>& range() const { return range_; }
  /// Of the run on show within that range, once they are worked out.
  const std::optional<RangeTotals>& range_totals() const { return range_totals_; }

  /// The user's choice, which ends any following.
  void show_run(RunIndex index);
  void limit_to(const std::string& range);
  void compare_with(RunIndex index);
  void compare_with(std::optional<Sweep> other);

  void select(const std::optional<Pick>& pick);
  /// Selects, and asks the timeline to bring it into view.
  void go_to(const Pick& pick);
  void go_to(EventId event, std::size_t side = 0);
  /// Selects the gap that adds most to a share of the run's time, and asks the timeline to fit it.
  void go_to_worst(std::uint32_t device, const TimeShare& share);
  void measure(const std::optional<Interval>& range);

  /// Shows each new run of the last sweep as it comes and, at the end, the fastest.
  void start_following() { following_ = true; }
  void finish_following();

 signals:
  void run_changed();
  /// With run_changed, as the figures of `run` are others.
  void limit_changed();
  void other_changed();
  void lanes_changed(std::size_t side);
  void pick_changed();
  void range_changed();
  void reveal_requested(bool fit);

 private:
  struct Side {
    std::shared_ptr<const LaneIndex> lanes;
    QString error;
    Job loader{"Loading the timeline"};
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
  void load(std::size_t side, const Run* run);

  const Document& document_;
  std::optional<RunIndex> index_;
  std::string limit_;
  std::optional<Run> limited_;
  std::optional<Sweep> other_;
  std::optional<RunIndex> other_index_;
  std::array<Side, 2> sides_;
  std::optional<Pick> pick_;
  std::optional<Interval> range_;
  std::optional<RangeTotals> range_totals_;
  bool following_ = false;
  Job limiter_{"Adding up the range"};
  Job adder_{"Adding up the range"};
  Job gap_finder_{"Looking for the gap"};
};

}  // namespace copyscope
