#pragma once

#include "gui/timeline/timeline_plottable.h"

namespace copyscope {

/// A timeline with its ruler, which zooms, pans and picks. It knows nothing of sessions, so exports use it
/// too.
class TimelinePlot : public QCustomPlot {
  Q_OBJECT

 public:
  TimelinePlot();

  const TimelinePlottable& timeline() const { return *timeline_; }

  /// Shows all of a trace. It may be null.
  void set_lanes(std::shared_ptr<const LaneIndex> index);
  void set_grouping(Grouping grouping);
  void set_selected(const std::optional<TimelineItem>& item);

  void show_range(double start, double end);
  void show_all();
  /// By `factor` around the selection if it is in view, or else the middle.
  void zoom(double factor);
  /// By a share of the view.
  void pan(double share);
  void fit(Interval time);
  /// Moves as little as will bring it into view.
  void reveal(Interval time);

  void set_scroll(int pixels);
  int most_scroll() const;
  /// The height at which every track has room.
  int natural_height() const;

 signals:
  void picked(const std::optional<copyscope::TimelineItem>& item);
  /// The range, the scroll position or the most that can be scrolled has changed.
  void view_changed();

 protected:
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  struct Drag {
    QPointF from;
    Viewport view;
    int scroll = 0;
    bool moved = false;
  };

  void apply_colours();
  void show_view(const Viewport& view);
  void hover(const std::optional<TimelineItem>& item, QPoint screen_position = {});

  TimelinePlottable* timeline_;
  std::optional<Drag> drag_;
};

}  // namespace copyscope
