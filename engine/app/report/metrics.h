// The figures of a run that can be plotted or tabulated, each described once.
#pragma once

#include <span>

#include "engine/app/session/session.h"

namespace copyscope {

/// A figure with the spread that its passes give it. Without one, all three are equal.
struct Figure {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Metric {
  std::string_view key;    ///< For files and flags.
  std::string_view title;  ///< "Upload, end to end"
  std::string_view unit;
  bool higher_is_better = true;
  /// Nothing where the run has no such figure.
  std::optional<Figure> (*of)(const Run& run) = nullptr;
  /// The key of the metric that bounds this one, if there is one.
  std::string_view ceiling{};
};

/// In order of preference for a chart.
std::span<const Metric> metrics();
/// Throws an Error that suggests the nearest key.
const Metric& find_metric(std::string_view key);

/// The GPU of a job's lead rank, or else the one that the run kept busiest. Null if it has no trace, or no
/// GPU work.
const DeviceTotals* main_device(const Run& run);
/// Where that device's time went.
const TimeBudget* main_budget(const Run& run);

}  // namespace copyscope
