#pragma once

#include <QRectF>

#include "profiling/analysis/buffer_table.h"

class QPainter;

namespace copyscope {

/// A buffer's life as a row of labelled boxes in the timeline's colours, for the screen and for pictures
/// alike. Those that have no room are counted at the end.
void paint_life(QPainter& painter, QRectF area, const std::vector<LifeStep>& life);

}  // namespace copyscope
