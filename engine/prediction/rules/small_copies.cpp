#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

constexpr std::size_t fewest_small_copies = 16;

bool issues_only_small_copies(const ReplayCall& call) {
  return call.event != none && call.work.size() >= fewest_small_copies &&
         std::ranges::all_of(call.work, [&](const ReplayWork& work) {
           return is_transfer(work.kind) && work.kind == call.work.front().kind &&
                  work.memory == MemoryKind::Pinned && work.bytes > 0 && work.bytes <= small_copy;
         });
}

}  // namespace

std::vector<Candidate> detect_small_copies(const RuleInput& search) {
  // Larger chunks merge this many copies, each of at most this size, which makes up to 16 MiB.
  constexpr std::size_t batch = 256;
  constexpr Bytes largest_between_kernels = 64 * kibibyte;
  // A smaller copy between kernels is a value that the host waits for, which is left to the rule
  // blocking-sync.
  const Bytes value = search.loop != nullptr && !search.loop->launches ? 0 : 256;
  // Fewer copies in a row are not worth merging.
  const std::size_t shortest_row = search.loop != nullptr ? 2 : 4;
  const Replay& replay = search.replay;
  Candidate pack{Form::PackCopies};
  Candidate merge{Form::MergeCopies};
  std::map<std::tuple<int, int, EventKind>, std::vector<std::size_t>> between_kernels;
  std::size_t in_rows = 0;
  for (const std::vector<std::size_t>& row : rows_of_small_copies(search)) {
    const ReplayCall& first = replay.calls[row.front()];
    const ReplayWork& copy = first.work.front();
    if (row.size() >= shortest_row) {
      in_rows += row.size();
      pack.edits.emplace_back(edit::Merge{row, row.back(), true});
      merge.edits.emplace_back(edit::Merge{row, row.back(), false});
    } else if (copy.bytes > value && copy.bytes <= largest_between_kernels) {
      std::ranges::copy(
          row,
          std::back_inserter(between_kernels[{first.thread, replay.streams[copy.stream].device, copy.kind}]));
    }
  }
  if (in_rows < fewest_small_copies && search.loop == nullptr) {
    pack.edits.clear();
    merge.edits.clear();
  }
  Candidate chunks{Form::LargerChunks, merge.edits};
  for (const auto& [key, calls] : between_kernels) {
    for (std::size_t at = 0; calls.size() >= fewest_small_copies && at < calls.size(); at += batch) {
      const auto part = std::span(calls).subspan(at, std::min(batch, calls.size() - at));
      chunks.edits.emplace_back(
          edit::Merge{{part.begin(), part.end()},
                      std::get<EventKind>(key) == EventKind::Upload ? part.front() : part.back(),
                      false,
                      true});
    }
  }
  if (chunks.edits.size() == merge.edits.size()) chunks.edits.clear();
  for (const std::size_t call : search.calls_where(issues_only_small_copies))
    merge.edits.emplace_back(edit::MergeWithinCall{call});
  return {pack, merge, chunks};
}

}  // namespace copyscope
