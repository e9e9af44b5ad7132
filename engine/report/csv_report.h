#pragma once

#include <iosfwd>

#include "engine/session/session.h"

namespace copyscope {

/// A row for each run, with a column for each parameter and each figure.
void write_runs_csv(const Session& session, std::ostream& out);

/// A row for each event of one run. Throws an Error if it has no trace.
void write_events_csv(const Session& session, RunIndex index, std::ostream& out);

}  // namespace copyscope
