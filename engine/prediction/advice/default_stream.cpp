#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

bool uses_legacy(const Replay& replay, const ReplayCall& call) {
  return !call.work.empty() && replay.streams[call.work.front().stream].kind == StreamKind::Legacy;
}

/// Work in the legacy stream amid that of blocking streams joins its neighbour's stream.
std::vector<std::size_t> join_neighbours(Replay& replay) {
  const std::vector<std::size_t> issuing =
      calls_where(replay, [](const ReplayCall& call) { return !call.work.empty(); });
  std::vector<int> before(issuing.size(), -1);
  std::vector<int> after(issuing.size(), -1);
  const auto own_stream = [&](std::size_t at, int otherwise) {
    const int stream = replay.calls[issuing[at]].work.front().stream;
    return replay.streams[stream].meets_legacy() ? stream : otherwise;
  };
  for (std::size_t at = 1; at < issuing.size(); ++at) before[at] = own_stream(at - 1, before[at - 1]);
  for (std::size_t at = issuing.size(); at-- > 1;) after[at - 1] = own_stream(at, after[at]);
  std::vector<std::size_t> moved;
  for (std::size_t at = 0; at < issuing.size(); ++at) {
    ReplayCall& call = replay.calls[issuing[at]];
    if (!uses_legacy(replay, call) || before[at] < 0 || after[at] < 0) continue;
    const ReplayWork& first = call.work.front();
    const int stream =
        first.kind == EventKind::Upload || first.kind == EventKind::Memset ? after[at] : before[at];
    if (replay.streams[stream].device != replay.streams[first.stream].device) continue;
    for (ReplayWork& work : call.work) move_work(replay, work, stream);
    if (first.memory != MemoryKind::Pageable && !call.closing) stop_waiting(replay, call);
    moved.push_back(issuing[at]);
  }
  return moved;
}

/// Threads that use the legacy stream at the same time, and not in turns, each get their own.
std::vector<std::size_t> part_threads(Replay& replay) {
  std::vector<std::size_t> calls =
      calls_where(replay, [&](const ReplayCall& call) { return uses_legacy(replay, call); });
  std::size_t changes = 0;
  for (std::size_t at = 1; at < calls.size(); ++at) {
    const ReplayCall& a = replay.calls[calls[at - 1]];
    const ReplayCall& b = replay.calls[calls[at]];
    changes +=
        a.thread != b.thread && a.work.front().stream == b.work.front().stream && b.follows == none ? 1 : 0;
  }
  if (changes < 3 || 10 * changes < calls.size()) return {};
  std::map<std::pair<int, int>, int> own;
  for (const std::size_t i : calls_where(replay, [&](const ReplayCall& call) {
         return uses_legacy(replay, call) || call.wait == ReplayCall::Wait::Stream;
       })) {
    ReplayCall& call = replay.calls[i];
    const int legacy = call.work.empty() ? call.stream : call.work.front().stream;
    if (replay.streams[legacy].kind != StreamKind::Legacy) continue;
    const auto [entry, added] = own.try_emplace({call.thread, legacy});
    if (added) entry->second = replay.add_stream(legacy);
    call.stream = entry->second;
    call.follows = none;
    for (ReplayWork& work : call.work) move_work(replay, work, call.stream);
  }
  return calls;
}

}  // namespace

Fix fix_default_stream(Replay& replay, const Machine& machine) {
  Fix fix{.title = "Stay out of the default stream", .calls = join_neighbours(replay)};
  if (!fix.calls.empty()) {
    fix.happened = fmt::format(
        "{} of {} used the legacy default stream. It waits for every other stream and holds them all up, so "
        "they take turns.",
        counted(std::ssize(fix.calls), "call"), usual_name(replay, fix.calls));
    fix.change =
        machine.pytorch
            ? "Put that work inside `with torch.cuda.stream(s):`. An extension must launch on "
              "at::cuda::getCurrentCUDAStream()."
            : "Give that call its chunk's stream: the fourth value in <<<…>>>, or cudaMemcpyAsync and "
              "cudaMemsetAsync. Creating streams with cudaStreamNonBlocking keeps it from coming back.";
    fix.assumes = "That work depends only on its own chunk.";
    return fix;
  }
  fix.calls = part_threads(replay);
  fix.happened = "Several host threads put their work in the one legacy default stream, so it takes turns.";
  fix.change = machine.pytorch ? "Give each thread a torch.cuda.Stream()."
                               : "Give each thread a stream, or compile with --default-stream per-thread.";
  fix.assumes = "The threads' work is independent.";
  return fix;
}

}  // namespace copyscope
