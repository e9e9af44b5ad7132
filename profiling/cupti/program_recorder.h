// Records all of a program's CUDA activity into a spool, from inside that program.
#pragma once

#include <functional>

#include "profiling/cupti/call.h"
#include "profiling/spool/writer.h"

namespace copyscope {

struct ProgramHooks {
  /// Whether a record goes into the spool. It is called on CUPTI's threads.
  std::function<bool(const Record&)> wanted;
  bool wants_every_call = false;  ///< Otherwise those that do `Other` things are left out.
  /// It is called before each call, on the thread that makes it, but after a call that ends a capture. It is
  /// called both before and after a call that makes a graph, and the runtime's launch of one.
  std::function<void(const CallInProgress&)> on_call;
};

/// Call once, from within the driver's initialization. Throws an Error if CUPTI is missing, too old or held
/// by another tool.
void start_program_recorder(SpoolWriter& spool, ProgramHooks hooks);

/// Spares the program the callbacks of its copies, memsets and launches, or brings them back. For one thread.
void listen_to_work(bool listens);

/// Of the launches whose records have come so far, in nanoseconds. It is 0 if none has.
double mean_time_of_whole_graphs();
/// From the next launch on, a graph has one record, or again one for each node. CUPTI crashes at the launch
/// of a graph as a whole unless this was on when the graph was instantiated.
void trace_whole_graphs(bool as_wholes);
/// While this is off, no thread's new kernels, copies or memsets get records. Those under way keep theirs.
void trace_work(bool traces);
/// The work of the call with this correlation id is in no record.
void discard_work_of(std::uint32_t correlation);

/// From now on the calling thread is the recorder's own. Its calls and its copies are in no record.
void hide_this_thread();

/// Spools the records of finished work or, `finally`, all that there are. Never call it in a forked child.
void collect_records(bool finally);

/// Spares the program the cost of records that are no longer wanted.
void stop_program_recorder();

/// The number by which records refer to a cudaStream_t or a CUstream.
std::optional<std::uint32_t> number_of_stream(void* stream);

/// The driver keeps page migrations in a small queue, which only collecting empties.
bool uses_managed_memory();

/// After the final collection: whether the program made calls whose records never came, as happens when it
/// starts a profiler of its own.
bool records_went_elsewhere();

}  // namespace copyscope
