#pragma once

#include "engine/app/report/text_table.h"
#include "profiling/analysis/call_sites.h"

namespace copyscope {

/// Headings, and then a row for each site. Cells that have nothing to say are empty.
std::vector<TextRow> call_site_rows(const std::vector<CallSite>& sites);
constexpr std::string_view call_site_alignment = "rllrrrrr";

constexpr const char* time_lost_meaning =
    "Time lost is the time in which no kernel ran because of a call: it was copying, or it made the host "
    "wait while the GPU was idle.";

}  // namespace copyscope
