#pragma once

#include <malloc.h>

namespace copyscope {

/// For a program that does one job and ends. Reading a trace and drawing it free and allocate many buffers of
/// megabytes, and fresh pages for each would cost a seventh of the time.
inline void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

}  // namespace copyscope
