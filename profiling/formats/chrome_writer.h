#pragma once

#include <ostream>

#include "profiling/analysis/tracks.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// Writes a Chrome trace in PyTorch's manner, which Perfetto shows and we read back. Each row of the timeline
/// becomes a thread, since events of one thread may not cross. `source` says where the trace came from.
/// The warnings go along, so that a trace which lacks a part is still known to. `copy_engines` is 0 if
/// the number is unknown.
void write_chrome_trace(const LaneIndex& index, std::string_view source, int copy_engines,
                        const std::vector<Diagnostic>& diagnostics, std::ostream& out, const Task& task = {});

}  // namespace copyscope
