#include <algorithm>

#include <fmt/core.h>

#include "engine/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_small_copies(Replay& replay, const Machine& machine) {
  constexpr std::size_t shortest_row = 4;
  constexpr std::size_t fewest = 16;
  constexpr std::size_t batch = 256;
  // A smaller copy between kernels is a result that the host waits for, which is blocking-sync's.
  constexpr Bytes scalar = 256;
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::pair<int, EventKind>, std::vector<std::size_t>> between_kernels;
  std::size_t in_rows = 0;
  std::size_t apart = 0;
  for (std::vector<std::size_t>& row : rows_of_small_copies(replay)) {
    const ReplayCall& first = replay.calls[row.front()];
    if (row.size() >= shortest_row) {
      in_rows += row.size();
      groups.push_back(std::move(row));
    } else if (const Bytes bytes = first.work.front().bytes; bytes > scalar && bytes <= 64 * kibibyte) {
      apart += row.size();
      std::ranges::copy(row, std::back_inserter(between_kernels[{first.thread, first.work.front().kind}]));
    }
  }
  if (in_rows + apart < fewest) return {};
  const bool across_kernels = apart > in_rows;
  for (const auto& [key, calls] : between_kernels) {
    for (std::size_t at = 0; across_kernels && at < calls.size(); at += batch) {
      const auto part = std::span(calls).subspan(at, std::min(batch, calls.size() - at));
      groups.emplace_back(part.begin(), part.end());
    }
  }
  Fix fix;
  Bytes bytes = 0;
  for (const std::vector<std::size_t>& group : groups) {
    fix.calls.insert(fix.calls.end(), group.begin(), group.end());
    bytes += bytes_of(replay, group);
    const bool is_needed_early =
        across_kernels && replay.calls[group.front()].work.front().kind == EventKind::Upload;
    merge_copies(replay, group, is_needed_early ? group.front() : group.back());
  }
  std::ranges::sort(fix.calls);
  fix.title = "Merge the small copies";
  fix.happened = fmt::format(
      "{} moved {} each on average, so their fixed cost outweighs their bytes. {} would carry the same {}.",
      counted(std::ssize(fix.calls), "copy", "copies"), format_size(bytes / std::ssize(fix.calls)),
      counted(std::ssize(groups), "copy", "copies"), format_size(bytes));
  fix.change =
      machine.pytorch
          ? "Join the tensors with torch.cat or torch.stack, move the result once, and take views of it."
          : "Lay the pieces out in one buffer and copy it once. For pieces that must stay apart, use "
            "cudaMemcpyBatchAsync.";
  fix.assumes =
      fmt::format("The pieces can lie side by side; packing them first adds about {}.{}",
                  format_duration(replay.profile.host_copy.at(bytes)),
                  across_kernels ? " Inputs are known, and results can wait, for many kernels ahead." : "");
  return fix;
}

}  // namespace copyscope
