#pragma once

#include <QWidget>

#include "gui/state/selection.h"
#include "gui/timeline/track_layout.h"

class QLabel;
class QScrollBar;
class QStackedLayout;

namespace copyscope {

class TimelinePlot;

/// The timeline of the run on show, with its controls. Its actions() belong in the View menu.
class TimelineView : public QWidget {
 public:
  explicit TimelineView(Selection& selection);

  Grouping grouping() const { return grouping_; }
  void set_grouping(Grouping grouping);
  /// What is in view, in nanoseconds.
  std::pair<double, double> range() const;

 private:
  QLayout* make_controls();
  void add_navigation();
  void show_lanes();

  Selection& selection_;
  Grouping grouping_ = Grouping::Both;
  TimelinePlot* plot_;
  QScrollBar* scroll_bar_;
  QStackedLayout* pages_;
  QLabel* note_;
  QLabel* placeholder_;
  QList<QAction*> grouping_actions_;
};

}  // namespace copyscope
