// CUPTI's activity buffers, from handing them out to the spool. Its state is the process's, so these are
// functions. recorder.h and program_recorder.h are the two ways to use it.
#pragma once

#include <functional>

#include "profiling/cupti/translator.h"

namespace copyscope {

enum class Buffering {
  Large,  ///< For the least overhead.
  /// CUPTI keeps a buffer until it is full or all its work is done. These are sized to fill in a moment, so
  /// that a busy program that is killed loses little.
  Prompt,
};

/// Call once. `spool` must last until the process ends. Throws an Error if CUPTI is missing or held by
/// another tool.
CUpti_SubscriberHandle start_collector(SpoolWriter& spool, Buffering buffering,
                                       CUpti_CallbackFunc on_callback);
/// Whether this process was forked from the one that started the collector. The spool and the locks are then
/// the parent's, and a flush would hang, so all that CUPTI reports here must be ignored.
bool is_forked_child();
void enable_kinds(std::initializer_list<CUpti_ActivityKind> kinds);
/// Enables the kinds of record that every recording has.
void enable_usual_kinds();
/// Adds the migrations of managed memory: with no device, those of all. CUPTI refuses on some platforms and
/// devices, and for GPUs that cannot reach each other.
CUptiResult enable_migrations(std::optional<int> device);

/// Calls `use` under the lock that keeps CUPTI's threads from the translator.
void with_translator(const std::function<void(ActivityTranslator&)>& use);
/// How many records CUPTI has dropped since the last call.
std::uint32_t take_dropped_count();

}  // namespace copyscope
