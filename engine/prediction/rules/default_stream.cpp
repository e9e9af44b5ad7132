#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

bool uses_legacy(const Replay& replay, const ReplayCall& call) {
  return !call.work.empty() && replay.streams[call.work.front().stream].kind == StreamKind::Legacy;
}

/// Work in the legacy stream amid that of blocking streams joins its neighbour's stream.
Candidate join_neighbours(const RuleInput& search) {
  const Replay& replay = search.replay;
  const std::vector<std::size_t> issuing =
      search.calls_where([](const ReplayCall& call) { return !call.work.empty(); });
  std::vector<int> before(issuing.size(), -1);
  std::vector<int> after(issuing.size(), -1);
  const auto own_stream = [&](std::size_t at, int otherwise) {
    const int stream = replay.calls[issuing[at]].work.front().stream;
    return replay.streams[stream].meets_legacy() ? stream : otherwise;
  };
  for (std::size_t at = 1; at < issuing.size(); ++at) before[at] = own_stream(at - 1, before[at - 1]);
  for (std::size_t at = issuing.size(); at-- > 1;) after[at - 1] = own_stream(at, after[at]);

  Candidate join{Form::JoinStreams};
  for (std::size_t at = 0; at < issuing.size(); ++at) {
    const ReplayCall& call = replay.calls[issuing[at]];
    if (!uses_legacy(replay, call) || before[at] < 0 || after[at] < 0) continue;
    const ReplayWork& first = call.work.front();
    const int stream =
        first.kind == EventKind::Upload || first.kind == EventKind::Memset ? after[at] : before[at];
    if (replay.streams[stream].device != replay.streams[first.stream].device) continue;
    join.edits.emplace_back(edit::MoveWork{issuing[at], stream});
    if (call.waits() && first.memory != MemoryKind::Pageable && !call.closing)
      join.edits.emplace_back(edit::DropWait{issuing[at], false});
  }
  return join;
}

/// Threads that use the legacy stream at the same time, and not in turns, each get their own.
Candidate part_threads(const RuleInput& search) {
  const Replay& replay = search.replay;
  const std::vector<std::size_t> calls =
      search.calls_where([&](const ReplayCall& call) { return uses_legacy(replay, call); });
  std::size_t changes = 0;
  for (std::size_t at = 1; at < calls.size(); ++at) {
    const ReplayCall& a = replay.calls[calls[at - 1]];
    const ReplayCall& b = replay.calls[calls[at]];
    changes +=
        a.thread != b.thread && a.work.front().stream == b.work.front().stream && b.follows == none ? 1 : 0;
  }
  // Threads that seldom alternate are taking turns, and gain nothing from streams of their own.
  constexpr std::size_t fewest_changes = 3;
  constexpr std::size_t most_calls_for_each_change = 10;
  if (changes < fewest_changes || most_calls_for_each_change * changes < calls.size())
    return {Form::PartThreads};
  return {Form::PartThreads, {edit::PartThreads{search.calls_where([&](const ReplayCall& call) {
            return uses_legacy(replay, call) || (call.wait.kind == HostWait::Stream &&
                                                 replay.streams[call.wait.stream].kind == StreamKind::Legacy);
          })}}};
}

}  // namespace

std::vector<Candidate> detect_default_stream(const RuleInput& search) {
  return {join_neighbours(search), part_threads(search)};
}

}  // namespace copyscope
