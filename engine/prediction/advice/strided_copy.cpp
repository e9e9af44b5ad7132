#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

/// Whether the copies are the rows of one array: of one size, and evenly apart on the host.
bool are_rows_of_an_array(const Replay& replay, const std::vector<std::size_t>& row) {
  constexpr std::size_t fewest = 8;
  // Closer than this, they are separate allocations.
  constexpr Bytes least_gap = 32;
  if (row.size() < fewest) return false;
  const ReplayWork& first = replay.calls[row[0]].work.front();
  const auto address = [&](std::size_t i) {
    return call_detail(replay, replay.calls[row[i]],
                       first.kind == EventKind::Upload ? Detail::SourceAddress : Detail::TargetAddress)
        .value_or(0);
  };
  const Bytes stride = address(1) - address(0);
  std::size_t even = 0;
  for (std::size_t i = 1; i < row.size(); ++i)
    even += address(i) - address(i - 1) == stride && replay.calls[row[i]].work.front().bytes == first.bytes
                ? 1
                : 0;
  return stride >= first.bytes + least_gap && 4 * even >= 3 * row.size();
}

}  // namespace

Fix fix_strided_copy(Replay& replay, const Machine& machine) {
  Fix fix{.calls = calls_where(replay, [&](const ReplayCall& call) {
            const ReplayWork* copy = lone_transfer(call);
            if (copy == nullptr || !is_pitched(replay, call)) return false;
            const LinkProfile& link = link_of(replay.profile, *copy);
            return copy->memory == MemoryKind::Pageable
                       ? copy->launch + copy->duration + call.tail > 2 * link.pageable_call.at(copy->bytes)
                       : copy->duration > 1.5 * link.pinned.at(copy->bytes);
          })};
  Bytes bytes = bytes_of(replay, fix.calls);
  const bool pitched = !fix.calls.empty();
  for (const std::size_t call : fix.calls) retime_copy(replay, replay.calls[call]);
  for (const std::vector<std::size_t>& row : rows_of_small_copies(replay)) {
    if (!are_rows_of_an_array(replay, row)) continue;
    fix.calls.insert(fix.calls.end(), row.begin(), row.end());
    bytes += bytes_of(replay, row);
    merge_copies(replay, row, row.back());
  }
  if (fix.calls.empty()) return fix;
  std::ranges::sort(fix.calls);
  fix.title = "Copy contiguous memory";
  fix.happened = fmt::format("{} of {} moved {} {}, far more slowly than contiguous bytes move.",
                             counted(std::ssize(fix.calls), "call"), usual_name(replay, fix.calls),
                             format_size(bytes), pitched ? "in short rows" : "a row at a time");
  fix.change =
      machine.pytorch
          ? "Keep the tensor contiguous on the host, or move the whole tensor and slice it on the GPU."
          : "Keep what the GPU needs in an array of its own, and copy that in one piece. If it is most of "
            "the array, copy the whole array.";
  fix.assumes =
      fmt::format("The host's layout can change. If the rows must be gathered first, that adds at least {}.",
                  format_duration(replay.profile.host_copy.at(bytes)));
  return fix;
}

}  // namespace copyscope
