// A run's copies by size and bandwidth, beside what its device can do.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

/// Copies that are within a few percent of each other in both size and bandwidth.
struct ScatterPoint {
  EventKind direction = EventKind::Upload;
  bool pageable = false;
  double size = 0;       ///< Of one copy: a batch's record is divided by its copies.
  double bandwidth = 0;  ///< GB/s on the wire.
  std::int64_t count = 0;
  EventId example = none;
};

struct DeviceCurve {
  EventKind direction = EventKind::Upload;
  bool pageable = false;
  std::vector<std::pair<double, double>> points;  ///< Size and GB/s.
};

struct CopyScatter {
  std::vector<ScatterPoint> points;
  std::vector<DeviceCurve> curves;
  std::string curve_source;  ///< A sentence on where the curves come from, or on why there are none.
};

/// Linear in the events. The points are at most some thousands, however many the copies.
CopyScatter copy_scatter(const Sweep& sweep, const Trace& trace, const Task& task = {});

}  // namespace copyscope
