#pragma once

#include <ostream>

#include "profiling/analysis/tracks.h"

namespace copyscope {

/// Writes a Chrome trace in PyTorch's manner, which Perfetto shows and we read back. Each row of the timeline
/// becomes a thread, since events of one thread may not cross. `source` says where the trace came from.
void write_chrome_trace(const LaneIndex& index, std::string_view source, std::ostream& out);

}  // namespace copyscope
