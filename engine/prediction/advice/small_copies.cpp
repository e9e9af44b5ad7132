#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

constexpr std::size_t fewest_small_copies = 16;

/// Where one call, such as a graph's launch, issues nothing but small copies in one direction.
Fix merge_within_calls(Replay& replay, std::int64_t& copies, Bytes& bytes) {
  Fix fix{.calls = calls_where(replay, [](const ReplayCall& call) {
            return call.work.size() >= fewest_small_copies &&
                   std::ranges::all_of(call.work, [&](const ReplayWork& work) {
                     return is_transfer(work.kind) && work.kind == call.work.front().kind &&
                            work.memory == MemoryKind::Pinned && work.bytes > 0 && work.bytes <= small_copy;
                   });
          })};
  for (const std::size_t i : fix.calls) {
    std::vector<ReplayWork>& pieces = replay.calls[i].work;
    ReplayWork whole = pieces.front();
    whole.event = pieces.back().event;
    whole.bytes = 0;
    for (const ReplayWork& piece : pieces) whole.bytes += piece.bytes;
    whole.duration = link_of(replay.profile, whole).pinned.at(whole.bytes);
    copies += std::ssize(pieces);
    bytes += whole.bytes;
    pieces = {whole};
  }
  return fix;
}

}  // namespace

Fix fix_small_copies(Replay& replay, const Machine& machine) {
  constexpr std::size_t shortest_row = 4;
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
  if (in_rows + apart < fewest_small_copies) {
    groups.clear();
    apart = 0;
  }
  const bool across_kernels = apart > in_rows;
  for (const auto& [key, calls] : between_kernels) {
    for (std::size_t at = 0; across_kernels && at < calls.size(); at += batch) {
      const auto part = std::span(calls).subspan(at, std::min(batch, calls.size() - at));
      groups.emplace_back(part.begin(), part.end());
    }
  }
  Bytes bytes = 0;
  std::int64_t copies = 0;
  Fix fix = merge_within_calls(replay, copies, bytes);
  const std::int64_t merged = std::ssize(fix.calls) + std::ssize(groups);
  if (merged == 0) return {};
  for (const std::vector<std::size_t>& group : groups) {
    copies += std::ssize(group);
    fix.calls.insert(fix.calls.end(), group.begin(), group.end());
    bytes += bytes_of(replay, group);
    const bool is_needed_early =
        across_kernels && replay.calls[group.front()].work.front().kind == EventKind::Upload;
    merge_copies(replay, group, is_needed_early ? group.front() : group.back());
  }
  std::ranges::sort(fix.calls);
  fix.title = across_kernels ? "Work in larger chunks" : "Merge the small copies";
  fix.happened = fmt::format(
      "{} moved {} each on average, so their fixed cost outweighs their bytes. {} would carry the same {}.",
      counted(copies, "copy", "copies"), format_size(bytes / copies), counted(merged, "copy", "copies"),
      format_size(bytes));
  fix.change =
      machine.pytorch
          ? "Join the tensors with torch.cat or torch.stack, move the result once, and take views of it."
      : across_kernels
          ? "Upload the inputs of many kernels in one copy, and download their results in one."
          : "Lay the pieces out in one buffer and copy it once. For pieces that must stay apart, use "
            "cudaMemcpyBatchAsync.";
  fix.assumes =
      fmt::format("The pieces lie side by side; if they do not, packing them adds about {}.{}",
                  format_duration(replay.profile.host_copy.at(bytes)),
                  across_kernels ? " Inputs are known, and results can wait, for many kernels ahead." : "");
  return fix;
}

}  // namespace copyscope
