#pragma once

#include "profiling/formats/imported.h"
#include "profiling/formats/profiler_tables.h"

namespace copyscope {

/// Reads an SQLite export of Nsight Systems.
void read_nsight_tables(ProfilerTables& tables, Import& import);

}  // namespace copyscope
