#pragma once

#include "gui/charts/sweep_chart.h"

namespace copyscope {

/// What is written and ringed on top of the lines: each series' name at its end, the best point, the run on
/// show, and the wire's own speed.
class SweepChart::Annotations : public QCPLayerable {
 public:
  /// The chart takes ownership.
  explicit Annotations(SweepChart& chart) : QCPLayerable(&chart, "overlay"), chart_(chart) {}

  /// The room that the names need to the right of the plot.
  static int right_margin(const ChartData& chart);

 protected:
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(true); }
  void draw(QCPPainter* painter) override;

 private:
  void draw_series_names(QPainter& painter) const;
  void draw_best(QPainter& painter) const;

  const SweepChart& chart_;
};

}  // namespace copyscope
