#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QLabel;

namespace copyscope {

class TimelinePlot;

/// Says which iteration the timeline shows, and goes to others. Its actions belong to the plot, so that their
/// keys work while it is hidden.
class IterationStepper : public QWidget {
  Q_OBJECT

 public:
  IterationStepper(TimelinePlot& plot, Selection& selection);

  bool has_loop() const;
  /// The run on show must have that iteration.
  void go_to(IterationIndex index);
  /// Of the main loop.
  IterationIndex typical() const;

 signals:
  /// The scene's `lined_up_at` has changed, so its panes must be stacked again.
  void lining_up_changed();

 private:
  /// To the middle of the view.
  IterationIndex nearest() const;
  const Loop& loop_of(IterationIndex index) const;
  void step(bool forward);
  void follow_the_view();
  void describe();

  TimelinePlot& plot_;
  Selection& selection_;
  QLabel* caption_;
  QList<QAction*> steps_;
  /// What go_to showed. With a longer iteration of another run under it, the view's middle is in the next.
  std::optional<std::pair<double, double>> own_view_;
};

}  // namespace copyscope
