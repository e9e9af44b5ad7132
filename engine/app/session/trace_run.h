// From a trace to a run, and from a run to the figures that need its structure.
#pragma once

#include "engine/app/session/session.h"
#include "profiling/structure/structure.h"

namespace copyscope {

/// Its one time is the trace's length.
Run run_of_trace(const std::string& name, const Trace& trace, const Task& task = {});

class PlannedBuffers;

/// A copy of a sweep's run with its breakdown and, if it is a program's, its phases and loops. Its time and
/// its totals are limited to the structure's subject, but it keeps all its events. `explainer` and `planned`
/// are made if they are not given.
Run with_structure(const Sweep& sweep, Run run, const Structure& structure,
                   const Explainer* explainer = nullptr, const Task& task = {},
                   const PlannedBuffers* planned = nullptr);

/// The structure of a run's trace, which is empty if it has none. Throws an Error if it lacks the subject.
std::shared_ptr<const Structure> structure_of(const Run& run, const Subject& subject = {},
                                              const Task& task = {});

/// Does with_structure to each run that it would change. Throws an Error if one lacks the subject.
void study_runs(Session& session, const Subject& subject = {}, const Task& task = {});

}  // namespace copyscope
