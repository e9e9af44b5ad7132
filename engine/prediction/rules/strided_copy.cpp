#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// Whether the copies are the rows of one array: of one size, and evenly apart on the host.
bool are_rows_of_an_array(const Replay& replay, const std::vector<std::size_t>& row) {
  constexpr std::size_t fewest = 8;
  // Closer than this, they are separate allocations.
  constexpr Bytes least_gap = 32;
  if (row.size() < fewest) return false;
  const auto host = [&](std::size_t i) {
    return replay.addresses(replay.calls[row[i]], true).value_or(Interval());
  };
  const Bytes stride = host(1).start - host(0).start;
  std::size_t even = 0;
  for (std::size_t i = 1; i < row.size(); ++i)
    even += host(i).start - host(i - 1).start == stride && host(i).length() == host(0).length() ? 1 : 0;
  // The stride breaks where one plane of the array ends, so three quarters of the rows are enough.
  return stride >= host(0).length() + least_gap && 4 * even >= 3 * row.size();
}

bool has_short_rows(const Replay& replay, const ReplayCall& call) {
  const ReplayWork* copy = lone_transfer(call);
  if (copy == nullptr || !replay.is_pitched(call)) return false;
  const auto width = replay.trace->detail(call.event, Detail::Width);
  if (width &&
      width == replay.trace->detail(
                   call.event, copy->kind == EventKind::Upload ? Detail::SourcePitch : Detail::TargetPitch))
    return false;
  // How many times as long as a contiguous copy it must take. The times of pageable copies vary more.
  constexpr double slow_if_pageable = 2;
  constexpr double slow_if_pinned = 1.5;
  const LinkProfile& link = replay.link(*copy);
  return copy->memory == MemoryKind::Pageable ? copy->launch + copy->duration + call.tail >
                                                    slow_if_pageable * link.pageable_call.at(copy->bytes)
                                              : copy->duration > slow_if_pinned * link.pinned.at(copy->bytes);
}

}  // namespace

std::vector<Candidate> detect_strided_copy(const RuleInput& search) {
  Candidate gather{Form::GatherRows};
  Candidate layout{Form::ContiguousLayout};
  for (const std::size_t call :
       search.calls_where([&](const ReplayCall& each) { return has_short_rows(search.replay, each); })) {
    gather.edits.emplace_back(edit::Flatten{call, true});
    layout.edits.emplace_back(edit::Flatten{call, false});
  }
  for (const std::vector<std::size_t>& row : rows_of_small_copies(search)) {
    if (!are_rows_of_an_array(search.replay, row)) continue;
    gather.edits.emplace_back(edit::Merge{row, row.back(), true});
    layout.edits.emplace_back(edit::Merge{row, row.back(), false});
  }
  return {gather, layout};
}

}  // namespace copyscope
