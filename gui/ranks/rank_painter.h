#pragma once

#include "gui/ranks/rank_chart.h"

namespace copyscope {

/// For the screen and for pictures alike. The name of the rank at position `current` stands out.
void paint_ranks(QPainter& painter, const RankChart& chart, std::optional<std::size_t> current = {});

}  // namespace copyscope
