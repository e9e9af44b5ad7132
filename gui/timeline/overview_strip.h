#pragma once

#include <QPixmap>
#include <QWidget>

#include "gui/timeline/scene.h"

namespace copyscope {

class TimelinePlot;

/// The whole run in a few pixels, with a window on the part that a timeline shows. Dragging moves that window
/// or its edges or, outside it, draws a new one.
class OverviewStrip : public QWidget {
 public:
  explicit OverviewStrip(TimelinePlot& plot);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  /// What the picture of the run was drawn for.
  struct Drawn {
    std::weak_ptr<const LaneIndex> index;
    std::weak_ptr<const std::vector<EventId>> matches;
    std::tuple<Nanoseconds, QSize, QRgb, bool, std::uint32_t> setting;
  };
  struct Grip {
    double time = 0;  ///< Where the window was taken or, if it is being sized, its edge that stays.
    bool sizing = false;
    double pressed_x = 0;
  };

  QRectF strip() const;
  double time_at(double x) const;
  double x_of(double time) const;
  Grip grip_at(double x) const;
  void draw_run();

  TimelinePlot& plot_;
  QPixmap picture_;
  Drawn drawn_;
  std::optional<Grip> grip_;
};

}  // namespace copyscope
