// The addresses of device or managed memory that a call is given. No other value is kept, and no more
// than 16.
#pragma once

#include <vector>

#include "profiling/cupti/call.h"
#include "profiling/inject/driver.h"

namespace copyscope {

using Addresses = std::vector<const void*>;

/// Among a launch's arguments, also within structures. Pointers that lie in device memory are not seen.
Addresses addresses_in_arguments(const DriverFunctions& driver, const CallInProgress& launch);
/// One for each allocation that a batch of copies touches.
Addresses addresses_in_batch(const DriverFunctions& driver, const CallInProgress& batch);

struct GraphContent {
  std::int64_t nodes = 0;
  bool may_transfer = false;  ///< A node copies to or from the host, or has nodes of its own that might.
  Addresses addresses{};      ///< One for each allocation that its first 256 nodes are given.
};
GraphContent content_of_graph(const DriverFunctions& driver, void* graph);

}  // namespace copyscope
