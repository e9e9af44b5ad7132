#pragma once

#include "gui/state/document.h"
#include "gui/state/job.h"
#include "profiling/analysis/lanes.h"

namespace copyscope {

/// The one selection that every view shares: which run is on show, and what is picked in its timeline.
class Selection : public QObject {
  Q_OBJECT

 public:
  explicit Selection(const Document& document);

  const std::optional<RunIndex>& index() const { return index_; }
  /// Null if no run is on show. Do not keep them: adding a run moves them.
  const Sweep* sweep() const;
  const Run* run() const;

  /// Null until the run's events are unpacked, or if it has none.
  const std::shared_ptr<const LaneIndex>& lanes() const { return lanes_; }
  bool loading() const { return loader_.running(); }
  const QString& load_error() const { return load_error_; }
  const std::optional<TimelineItem>& item() const { return item_; }

  /// The user's choice, which ends any following.
  void show_run(RunIndex index);
  void select(const std::optional<TimelineItem>& item);
  /// Selects an event and asks the timeline to bring it into view.
  void go_to(EventId event);

  /// Shows each new run of the last sweep as it comes and, at the end, the fastest.
  void start_following() { following_ = true; }
  void finish_following();

 signals:
  void run_changed();
  void lanes_changed();
  void item_changed();
  void reveal_requested();

 private:
  void show(const std::optional<RunIndex>& index);

  const Document& document_;
  std::optional<RunIndex> index_;
  std::shared_ptr<const LaneIndex> lanes_;
  std::optional<TimelineItem> item_;
  QString load_error_;
  bool following_ = false;
  Job loader_;
};

}  // namespace copyscope
