// Finds the loop in a sequence of calls.
//
// Each call is a token, which stands for its name and the name of its work. A token that recurs is an anchor,
// and cuts the sequence into segments. The anchor whose segments look alike for the longest time marks the
// loop. Segments look alike if they hold the same set of tokens, so sizes and inner counts may vary. Of
// nested loops the outer one wins, unless the inner one is a whole step by itself. Each anchor costs one
// pass, and only a few dozen are tried.
#pragma once

#include <span>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// There is one for nearly every call, so it is packed into 12 bytes.
#pragma pack(push, 4)
struct CallToken {
  /// Calls of more kinds than this share ids, and threads beyond the 256th share numbers.
  static constexpr std::uint32_t most_ids = 1U << 20U;

  std::uint32_t id : 20 = 0;  ///< From 0, with no gaps.
  bool launches : 1 = false;
  bool uploads : 1 = false;
  bool downloads : 1 = false;
  bool waits : 1 = false;
  std::uint8_t thread = 0;
  Nanoseconds time = 0;  ///< When it, and all the work that was issued before it, had ended.
};
#pragma pack(pop)

/// The position at which each iteration starts, and last the position after the loop. Empty if nothing
/// repeats three times.
std::vector<std::size_t> find_period(std::span<const CallToken> tokens);

}  // namespace copyscope
