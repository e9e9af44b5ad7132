#pragma once

#include <vector>

#include "profiling/cupti/call.h"
#include "profiling/inject/driver.h"

namespace copyscope {

/// The addresses of device or managed memory among a launch's arguments, also within structures. No other
/// value is kept. It cannot tell what the kernel does there, nor see pointers that lie in device memory.
std::vector<const void*> addresses_in_arguments(const DriverFunctions& driver, const CallInProgress& launch);

}  // namespace copyscope
