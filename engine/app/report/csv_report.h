#pragma once

#include <iosfwd>

#include "engine/app/session/session.h"

namespace copyscope {

/// A row for each run, with a column for each parameter and each figure.
void write_runs_csv(const Session& session, std::ostream& out);

/// The events of one run, as rows or for Perfetto. They throw an Error if it has no trace.
void write_chrome_trace(const Session& session, RunIndex index, std::ostream& out, const Task& task = {});
void write_events_csv(const Session& session, RunIndex index, std::ostream& out, const Task& task = {});

}  // namespace copyscope
