// Finding the functions that ours stand in front of. All of this may run on any thread, and before any
// constructor has run.
#pragma once

namespace copyscope::boosting {

using Dlsym = void* (*)(void*, const char*);

/// The dlsym that the program would call without this library: the C library's, or another preloaded one.
Dlsym next_dlsym();

/// The definition that follows ours in the program's search order. Null if there is none.
void* next_symbol(const char* symbol);

/// The driver's own definition. Null if it has none, or if the program has not loaded the driver.
void* driver_symbol(const char* symbol);

}  // namespace copyscope::boosting
