// Several traces as one, on one clock.
#pragma once

#include "profiling/trace/trace.h"

namespace copyscope {

struct TracePart {
  Trace trace;
  Nanoseconds start = 0;  ///< Of its time 0, on the common clock.
  /// The number that each device is to have, keyed by its process and its own number. Any other keeps its
  /// number.
  std::map<Place, std::uint32_t> devices{};
};

/// A process keeps its number unless one of an earlier part has it. Throws an Error past the limit of events.
Trace merge_traces(std::vector<TracePart> parts);

}  // namespace copyscope
