// Painting what is in a timeline's tracks. Each `area` is as wide as the grid.
#pragma once

#include "gui/timeline/geometry.h"

class QPainter;
class QRectF;

namespace copyscope {

/// A row that another will be drawn over is not `labelled`.
void paint_row(QPainter& painter, const QRectF& area, const Track& track, const Row& row,
               const PixelGrid& grid, const LaneIndex& index, bool labelled = true);

/// A device's GB/s by pixel: uploads, then downloads.
using BandwidthCurves = std::array<std::vector<double>, 2>;
/// Uploads rise from a line, and downloads hang from it. `top` is the GB/s at the area's edges.
void paint_bandwidth(QPainter& painter, const QRectF& area, const BandwidthCurves& curves, double top);

}  // namespace copyscope
