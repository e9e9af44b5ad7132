#pragma once

#include <qcustomplot.h>

#include "engine/app/report/copy_scatter.h"

namespace copyscope {

/// A run's copies by size and bandwidth, over its device's curves. It knows nothing of the document, so
/// pictures use it too.
class ScatterChart : public QCustomPlot {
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
  void paintEvent(QPaintEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  void rebuild();
  void add_points(EventKind direction, bool pageable);
  const ScatterPoint* point_near(QPointF position) const;

  CopyScatter scatter_;
  QCPGraph* ring_ = nullptr;
};

}  // namespace copyscope
