// Records this process's CUDA activity into a spool. CUPTI's state is the process's, so these are functions.
//
// Tracing is switched on once and stays on, as CUPTI misbehaves in a second tracing period. What is kept is
// chosen afterwards: only the records between begin_capture and end_capture reach the spool.
#pragma once

#include <cstdint>

#include "profiling/base/units.h"

namespace copyscope {

class SpoolWriter;

/// Call once, before a CUDA context exists. `spool` must last until the process ends. Throws an Error if
/// CUPTI is missing or held by another tool.
void start_recorder(SpoolWriter& spool);

/// Adds the migrations of managed memory, where the machine can report them. Call once, before the device has
/// a context.
void record_page_migrations(int device);

/// Fetches and forgets the records so far. The driver keeps page migrations in a small queue that only a
/// flush empties, so this makes room for those of a capture. The next CUDA call is slow.
void discard_records();

/// Call both while the device is idle. end_capture returns once every record, and the count of lost ones,
/// is in the spool.
void begin_capture();
void end_capture();

/// Now, on the clock of the records.
Nanoseconds recorder_time();

/// As CUPTI numbers it: 130001 is 13.0 update 1.
int recorder_version();

}  // namespace copyscope
