#pragma once

#include <QWidget>

#include "gui/timeline/phase_layout.h"

namespace copyscope {

class TimelinePlot;

/// A program's phases and the time of every iteration, with a mark on what the timeline shows. A click goes
/// to an iteration or a phase, and a drag shows what it covers.
class PhaseStrip : public QWidget {
  Q_OBJECT

 public:
  PhaseStrip(TimelinePlot& plot, const Selection& selection);

  /// Null unless the run on show is a program's with a loop or with several phases. Its x is measured from
  /// Frame::tracks_left.
  const PhaseLayout* placed();

 signals:
  void iteration_chosen(copyscope::IterationIndex index);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  void paint_phase(QPainter& painter, std::size_t position) const;
  void paint_view(QPainter& painter) const;
  QString tip_at(double x) const;

  TimelinePlot& plot_;
  const Selection& selection_;
  std::optional<PhaseLayout> layout_;
  std::optional<double> pressed_x_;
  bool dragged_ = false;
};

}  // namespace copyscope
