// What the chart of ranks says in its headings and tooltips.
#pragma once

#include "gui/ranks/rank_chart.h"

namespace copyscope {

/// "Iteration", "Collective". Empty if the whole run is one column.
std::string column_noun(const JobSummary& job);
/// "held others up; the most in each row"
std::string scale_caption(const RankChart& chart);
/// "Where the loop's 41.0 ms went"
std::string bars_heading(const JobSummary& job);
/// Who is late, or why that is not said.
std::string job_outlook(const JobSummary& job);
/// Several lines.
std::string spot_text(const RankChart& chart, const RankChart::Spot& spot);

}  // namespace copyscope
