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

/// There is one for nearly every call, so it is packed into 8 bytes. Calls of more kinds, or threads, than
/// its fields can tell apart share their numbers, which only makes them look more alike.
struct CallToken {
  static constexpr int id_bits = 17;
  static constexpr int thread_bits = 4;
  static constexpr int time_bits = 39;

  std::uint32_t id : id_bits = 0;  ///< From 0, with no gaps.
  bool launches : 1 = false;
  bool uploads : 1 = false;
  bool downloads : 1 = false;
  bool waits : 1 = false;
  std::uint32_t thread : thread_bits = 0;
  /// When it, and all the work that was issued before it, had ended. Any unit will do.
  std::uint64_t ticks : time_bits = 0;

  std::int64_t time() const { return static_cast<std::int64_t>(ticks); }
};
static_assert(sizeof(CallToken) == 8);

/// The position at which each iteration starts, and last the position after the loop. Empty if nothing
/// repeats three times.
std::vector<std::size_t> find_period(std::span<const CallToken> tokens);

}  // namespace copyscope
