// How much host memory lies behind a program's copies, which is what pinning them has to pin. A loop that
// refills one buffer needs little, and one that walks through a large array needs all of that array.
#pragma once

#include <set>

#include "engine/prediction/replay/replay.h"

namespace copyscope {

struct HostCopy {
  Bytes bytes = 0;
  std::optional<std::int64_t> address{};  ///< On the host, if it was recorded.
};

/// Each block is pinned by a call of its own, whose fixed cost is that of a megabyte or more.
struct HostMemory {
  Bytes bytes = 0;
  std::int64_t blocks = 0;
};

/// Each series holds copies that are alike, in the order of their calls, and has at least one address. The
/// bytes are exact if all have one, and otherwise an estimate from that sample.
HostMemory memory_behind(const std::vector<std::vector<HostCopy>>& all_series);

/// Copies of one sort go the same way, and differ in size by less than a factor of two.
using CopySort = std::pair<EventKind, int>;
CopySort sort_of_copy(EventKind direction, Bytes bytes);

struct MemoryToPin {
  HostMemory likely{};
  HostMemory at_worst{};  ///< If each copy whose sort has no address has an allocation of its own.
};

/// Behind the lead process's pageable copies of these sorts in one stage, throughout the trace. An experiment
/// has no stages. Addresses count wherever they were recorded, also outside the scope.
MemoryToPin pageable_memory_of(const Structure& structure, Stage stage, bool is_program,
                               const std::set<CopySort>& sorts);

}  // namespace copyscope
