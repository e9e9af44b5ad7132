#pragma once

#include "engine/app/report/chart_data.h"
#include "gui/theme/plots.h"

namespace copyscope {

/// A figure against a swept parameter: a line for each series, a whisker for each spread, and a ring around
/// the best point. Against words, such as variants, it is a ranking of bars. It knows nothing of the
/// document, so exports use it too.
class SweepChart : public ThemedPlot {
  Q_OBJECT

 public:
  SweepChart();

  void set_data(const Sweep& sweep, ChartData chart);
  /// Marks the point of the run on show.
  void set_current(std::optional<std::size_t> run);

  const ChartData& chart() const { return chart_; }
  QPointF position_of(const ChartPoint& point) const;

 signals:
  void run_clicked(std::size_t run);

 protected:
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  class Annotations;
  class Ranking;

  void rebuild() final;
  void set_up_key_axis();
  QColor colour_of_series(std::size_t index) const;
  void add_series(std::size_t index);
  const ChartPoint* point_near(QPointF position) const;

  ChartData chart_;
  std::vector<double> keys_;  ///< For each column.
  std::vector<QString> run_labels_;
  std::vector<bool> run_sound_;
  std::vector<bool> run_ranked_;
  std::vector<bool> run_tied_;  ///< With the fastest.
  Ranking* ranking_;
  std::optional<std::size_t> current_;
};

}  // namespace copyscope
