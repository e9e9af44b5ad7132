// Results for a terminal.
#pragma once

#include "engine/app/session/session.h"
#include "profiling/analysis/call_sites.h"
#include "profiling/structure/ranges.h"
#include "profiling/structure/structure.h"

namespace copyscope {

struct Advice;

/// A table of each sweep's runs, then the verdict on its fastest and whatever went wrong.
std::string text_report(const Session& session);

/// One run's verdict and totals.
std::string text_report(const Session& session, RunIndex index, const Structure* structure = nullptr);

/// One screen on a run that is a job's: its verdict, ranks, collectives and first findings.
std::string job_text_report(const Session& session, RunIndex index, const Advice& advice);

/// The worst call sites, and the longest ranges. Empty if there are none.
std::string call_site_report(const std::vector<CallSite>& sites);
std::string range_report(const std::vector<RangeGroup>& ranges);

}  // namespace copyscope
