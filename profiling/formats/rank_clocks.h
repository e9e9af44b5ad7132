// Puts the traces of a job's ranks on one clock, by their collectives.
#pragma once

#include "profiling/base/intervals.h"
#include "profiling/structure/collectives.h"
#include "profiling/trace/merge.h"

namespace copyscope {

/// How the ends of one part's collectives stand to those of another's.
struct EndOffset {
  Nanoseconds median = 0;      ///< How much later they are.
  Nanoseconds spread = 0;      ///< Four in five lie this near to that.
  bool is_impossible = false;  ///< Most of the kernels would have ended before their partners began.
};

/// The communication kernels of one part: those of its first member, for each group and operation.
class PartCollectives {
 public:
  explicit PartCollectives(const TracePart& part);

  /// By the parts' present starts. Empty if no pairing of their collectives fits.
  std::optional<EndOffset> offset_from(const PartCollectives& other) const;

 private:
  const TracePart* part_;
  /// Sends and receives are here stream by stream too, as each pair of ranks has a stream of its own.
  std::multimap<SeriesKey, std::vector<Interval>> kernels_;
};

struct Alignment {
  Nanoseconds farthest = 0;              ///< The most that any part was moved.
  std::vector<std::size_t> unaligned{};  ///< The first part of each machine whose collectives fit no other's.
};

/// Moves the parts whose clocks differ from that of an earlier part, so that collectives end together. Parts
/// of one machine move as one.
Alignment align_clocks(std::vector<TracePart>& parts, const std::vector<PartCollectives>& collectives);

}  // namespace copyscope
