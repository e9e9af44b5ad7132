#pragma once

#include "engine/app/report/advice_report.h"
#include "profiling/analysis/call_sites.h"

namespace copyscope {

/// What `run --json` and `report --json` print. docs/command-line.md gives the format, which scripts rely on.
std::string json_report(const Session& session, const AdviceByRun& advice = {},
                        std::optional<RunIndex> only = {}, const std::vector<CallSite>* its_sites = nullptr);

}  // namespace copyscope
