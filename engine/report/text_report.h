// Results for a terminal.
#pragma once

#include "engine/session/session.h"

namespace copyscope {

/// A table of each sweep's runs, then the verdict on its fastest and whatever went wrong.
std::string text_report(const Session& session);

/// One run's verdict and totals.
std::string text_report(const Session& session, RunIndex index);

}  // namespace copyscope
