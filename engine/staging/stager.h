// The one stager. Its source is with the helpers of generated programs, which carry a copy of it.
#pragma once

#include "resources/code/Stager.cuh"

namespace copyscope::staging {

/// For a program that pays for pinning the ring out of its own time, the ring is as small as is still fast.
inline StagerSettings with_small_ring(int threads) {
  return {.threads = threads, .slots = std::clamp(threads, 3, 8)};
}

}  // namespace copyscope::staging
