#pragma once

#include "engine/experiment/worker/executor.h"
#include "profiling/spool/writer.h"

namespace copyscope {

/// Adds to the spool what CUPTI cannot know of a traced pass that ended at `end`: its streams' names, which
/// step each call belongs to, and the host's own work.
void write_pass_records(SpoolWriter& spool, const Plan& plan, const Executor& executor, const PassLog& log,
                        Nanoseconds end);

}  // namespace copyscope
