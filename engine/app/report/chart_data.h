// One figure of a sweep's runs against one swept parameter, with a series for each value of the others.
#pragma once

#include "engine/app/report/metrics.h"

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
  /// Where the parameter's values are words, such as variants: every run, best first, to be drawn as bars.
  /// References follow in their own order, and runs whose data is wrong come last.
  std::vector<ChartPoint> ranking;
  /// The same figure from another sweep, for each run that it has too.
  std::map<std::size_t, double> beside;
  std::string beside_label;
};

std::vector<std::string> swept_parameters(const Sweep& sweep);
/// The metrics that at least one run has.
std::vector<const Metric*> available_metrics(const Sweep& sweep);

/// A parameter or a metric that the sweep lacks, or an empty one, is replaced by the natural choice: chunk
/// size, and end-to-end bandwidth. Failed runs are left out.
ChartData chart_data(const Sweep& sweep, std::string_view parameter = {}, std::string_view metric = {});

/// Fills in `beside` from the session's first other sweep of the same name, such as a lesson's recording.
void add_sweep_beside(ChartData& chart, const Session& session, std::size_t sweep);

}  // namespace copyscope
