// The ranks of a job, and which of them the others wait for.
#pragma once

#include <span>

#include "profiling/structure/collectives.h"
#include "profiling/structure/scope.h"

namespace copyscope {

/// A process with GPU work, and its GPU. A process that communicates from several GPUs is a rank on each.
struct Rank {
  std::uint32_t number = 0;  ///< As the trace states it, or else in order.
  std::uint32_t process = 0;
  std::uint32_t device = 0;
  std::string title{};  ///< "Rank 3" or, where the trace does not call it a rank, what it is known by.
};

/// In order of number. A trace with GPU work has at least one.
std::vector<Rank> ranks_of(const Trace& trace);

/// For each of the trace's places, the position of its rank, or `none`. A host thread has the first of its
/// process.
std::vector<std::uint32_t> rank_of_places(const Trace& trace, const std::vector<Rank>& ranks);

/// How one rank stands to the others at their collectives.
struct Lateness {
  std::int64_t meetings = 0;
  std::int64_t times_last = 0;
  Nanoseconds held_up = 0;  ///< How long each of the others waited on average, added up where it came last.
  Nanoseconds waited = 0;
  /// How much less it waited than the middle rank did. It is negative for an early one.
  Nanoseconds behind = 0;
  /// How far behind a rank can be by luck, as the ranks' waits vary from one iteration to the next.
  Nanoseconds by_chance = 0;
  bool is_partial = false;  ///< Its trace begins or ends an iteration or more within the others'.
};

/// How long the others waited, on average, for the last kernel of a meeting.
Nanoseconds mean_wait(const Trace& trace, const Meeting& meeting);

/// For each rank, of the meetings whose last kernels lie in the scope and start between the first and the
/// last of `edges`. These are the moments between iterations, or just two where there is no loop.
std::vector<Lateness> lateness_of(const Trace& trace, const Collectives& collectives,
                                  const std::vector<Rank>& ranks, const Scope& scope,
                                  std::span<const Nanoseconds> edges);

/// The positions of the ranks that are at least half as far behind as any is. There are none if that is
/// slight beside `time` or may be luck, as where the ranks take turns at being late, or all wait alike in a
/// pipeline.
std::vector<std::size_t> late_ranks(const std::vector<Lateness>& lateness, Nanoseconds time);

/// Of those, the one that the others wait for most.
std::optional<std::size_t> straggler_among(const std::vector<Lateness>& lateness,
                                           const std::vector<std::size_t>& late);

}  // namespace copyscope
