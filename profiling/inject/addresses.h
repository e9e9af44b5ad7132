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
/// One for each allocation that the first 256 nodes of a CUgraph are given.
Addresses addresses_in_graph(const DriverFunctions& driver, void* graph);
/// Whether any of a CUgraph's nodes copies to or from the host, or has nodes of its own that might.
bool graph_may_transfer(const DriverFunctions& driver, void* graph);

}  // namespace copyscope
