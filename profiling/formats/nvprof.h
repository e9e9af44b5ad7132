#pragma once

#include "profiling/formats/imported.h"
#include "profiling/formats/profiler_tables.h"

namespace copyscope {

/// Reads what `nvprof -o` wrote: CUPTI's records of one process, a table for each kind.
void read_nvprof_tables(ProfilerTables& tables, Import& import);

}  // namespace copyscope
