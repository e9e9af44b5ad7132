// The time of a trace's kernels, by their names and by the ranges that launched them.
#pragma once

#include "profiling/structure/scope.h"

namespace copyscope {

/// Times are sums of durations, so kernels that run at once count twice.
struct KernelTotals {
  std::string name{};  ///< Of the kernels or, in a table by range, the range's stem. Empty for those launched
                       ///< outside any range.
  std::int64_t count = 0;
  Nanoseconds total = 0;
  Nanoseconds shortest = 0;
  Nanoseconds longest = 0;
  EventId example = none;         ///< The longest.
  bool is_communication = false;  ///< All of them are.
};

/// Each has the most time first.
struct KernelTable {
  std::vector<KernelTotals> by_name{};
  std::vector<KernelTotals>
      by_range{};  ///< The innermost range that was open on the thread which launched each.
};

/// Of one process or, with `none`, of all. A kernel that the scope's time cuts counts with the part within
/// it.
KernelTable kernel_table(const Trace& trace, const Scope& scope = {}, std::uint32_t process = none);

/// Only its first half, which is quicker.
std::vector<KernelTotals> kernels_by_name(const Trace& trace, const Scope& scope, std::uint32_t process);

/// Without its return type and its arguments, and cut to this many characters.
std::string short_kernel_name(std::string_view name, std::size_t longest);

}  // namespace copyscope
