// The addresses of device, managed or pinned memory that a call is given. No other value is kept, and no more
// than 16.
#pragma once

#include <vector>

#include "profiling/cupti/call.h"
#include "profiling/inject/driver.h"

namespace copyscope {

using Addresses = std::vector<const void*>;

/// Searches a launch's arguments, also within structures. Pointers that lie in device memory are not seen.
Addresses addresses_in_arguments(const DriverFunctions& driver, const CallInProgress& launch);

/// An allocation that a batch or a graph is given.
struct GivenBuffer {
  const void* start = nullptr;
  Bytes uploaded = 0;
  Bytes downloaded = 0;
};
/// In rising order of address.
using GivenBuffers = std::vector<GivenBuffer>;

GivenBuffers buffers_of_batch(const DriverFunctions& driver, const CallInProgress& batch);

struct GraphContent {
  std::int64_t nodes = 0;
  bool may_transfer = false;  ///< A node copies to or from the host, or has nodes of its own that might.
  GivenBuffers buffers{};     ///< Of its copies, its memsets, and the kernels among its first 256 nodes.
};
GraphContent content_of_graph(const DriverFunctions& driver, void* graph);

}  // namespace copyscope
