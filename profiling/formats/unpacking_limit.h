#pragma once

#include "profiling/base/units.h"

namespace copyscope {

/// Real traces shrink to about a twentieth when they are packed, so a file that grows this much is not one.
constexpr std::int64_t most_growth = 200;

/// The most that so many packed bytes may unpack to. A small file may grow more, as it can do no harm.
constexpr Bytes most_unpacked_from(Bytes packed) {
  return most_growth * packed + 128 * mebibyte;
}

}  // namespace copyscope
