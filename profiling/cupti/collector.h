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
void enable_kinds(std::initializer_list<CUpti_ActivityKind> kinds);
/// Those that every recording has.
void enable_usual_kinds();
/// Adds the migrations of managed memory: with no device, those of all. CUPTI refuses on some platforms and
/// devices, and for GPUs that cannot reach each other.
CUptiResult enable_migrations(std::optional<int> device);

/// While CUPTI's threads are kept from it.
void with_translator(const std::function<void(ActivityTranslator&)>& use);
/// Since the last call.
std::uint32_t take_dropped_count();

}  // namespace copyscope
