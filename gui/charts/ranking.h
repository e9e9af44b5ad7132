#pragma once

#include "gui/charts/sweep_chart.h"

namespace copyscope {

/// The chart as bars, best first: each with its name, its figure and its spread.
class SweepChart::Ranking : public QCPLayerable {
 public:
  /// The chart takes ownership.
  explicit Ranking(SweepChart& chart) : QCPLayerable(&chart, "overlay"), chart_(chart) {}

  /// Empty for a run that there is no room for.
  QRectF row_of(std::size_t run) const;
  const ChartPoint* bar_at(QPointF position) const;

 protected:
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
  void draw(QCPPainter* painter) override;

 private:
  std::size_t rows_shown() const;
  QRectF row(std::size_t rank) const;
  QString figure_text(const ChartPoint& point) const;

  const SweepChart& chart_;
};

}  // namespace copyscope
