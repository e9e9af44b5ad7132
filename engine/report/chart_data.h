// One figure of a sweep's runs against one swept parameter, with a series for each value of the others.
#pragma once

#include "engine/report/metrics.h"

namespace copyscope {

struct ChartPoint {
  std::size_t run = 0;
  std::size_t column = 0;  ///< Index into ChartData::columns.
  Figure figure;
};

struct ChartSeries {
  std::string label;  ///< Empty if no other parameter is swept.
  std::vector<ChartPoint> points;
};

struct ChartData {
  std::string parameter;  ///< Empty if nothing is swept.
  const Metric* metric = nullptr;
  std::vector<Setting> columns;  ///< The parameter's values: numbers rising, words as they came.
  std::vector<ChartSeries> series;
  std::optional<ChartPoint> best;
  /// For an end-to-end bandwidth: the most that any of these runs reached on the wire.
  std::optional<double> ceiling;
};

std::vector<std::string> swept_parameters(const Sweep& sweep);
/// The metrics that at least one run has.
std::vector<const Metric*> available_metrics(const Sweep& sweep);

/// A parameter or a metric that the sweep lacks, or an empty one, is replaced by the natural choice: chunk
/// size, and end-to-end bandwidth. Failed runs are left out.
ChartData chart_data(const Sweep& sweep, std::string_view parameter = {}, std::string_view metric = {});

}  // namespace copyscope
