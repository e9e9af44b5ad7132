#pragma once

#include "engine/app/report/copy_scatter.h"
#include "gui/theme/plots.h"

namespace copyscope {

/// A run's copies by size and bandwidth, over its device's curves. It knows nothing of the document, so
/// pictures use it too.
class ScatterChart : public ThemedPlot {
  Q_OBJECT

 public:
  ScatterChart();

  void set_data(CopyScatter scatter);
  /// Rings a size and a bandwidth.
  void set_current(std::optional<QPointF> copy);
  const CopyScatter& scatter() const { return scatter_; }
  QPointF position_of(const ScatterPoint& point) const;

 signals:
  void copy_clicked(copyscope::EventId copy);

 protected:
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  void rebuild() final;
  void add_points(EventKind direction, bool pageable);
  const ScatterPoint* point_near(QPointF position) const;

  CopyScatter scatter_;
  QCPGraph* ring_ = nullptr;
};

}  // namespace copyscope
