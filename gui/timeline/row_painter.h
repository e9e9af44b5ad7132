// Painting a timeline's rows and its legend.
#pragma once

#include "gui/timeline/geometry.h"

class QPainter;
class QRectF;

namespace copyscope {

/// `area` is as wide as the viewport.
void paint_row(QPainter& painter, const QRectF& area, const Row& row, const Viewport& view,
               const Trace& trace);

/// Names the colours that this trace uses, on one line.
void paint_legend(QPainter& painter, const QRectF& area, const LaneIndex& index);

}  // namespace copyscope
