#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

namespace {

/// Managed memory gets its pages when it is first touched, so the host's pause after allocating it is partly
/// the allocation's. The rest of the pause is the program's own work.
double first_touch(const Replay& replay, std::size_t allocation) {
  // The driver takes about this long to set up the first block of pages.
  constexpr double first_block = 200 * microsecond;
  const CallTraits traits = replay.traits(replay.calls[allocation]);
  if (traits.kind != CallKind::Allocate || traits.allocator != Allocator::Managed ||
      allocation + 1 == replay.calls.size())
    return 0;
  const ReplayCall& next = replay.calls[allocation + 1];
  if (next.thread != replay.calls[allocation].thread || next.pause < longest_latency) return 0;
  return std::min(next.pause, first_block);
}

}  // namespace

std::vector<Candidate> detect_allocation_in_loop(const RuleInput& search) {
  const Replay& replay = search.replay;
  std::map<std::string_view, std::vector<std::size_t>> by_name;
  // A round is a free that follows work and has an allocation before it. Memory that is only taken is kept.
  std::vector<std::size_t> rounds;
  bool worked = false;
  bool allocated = false;
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) { return call.event != none; })) {
    const ReplayCall& call = replay.calls[i];
    const CallTraits traits = replay.traits(call);
    worked = worked || !call.work.empty();
    if (!traits.manages_memory() || traits.allocator == Allocator::Pool || !call.work.empty()) continue;
    // Outside a loop, the first allocations and the last frees are the program's set-up and end.
    if (search.loop != nullptr || !rounds.empty() || worked) by_name[replay.name(call)].push_back(i);
    allocated = allocated || traits.kind == CallKind::Allocate;
    if (traits.kind != CallKind::Free || !worked || !allocated) continue;
    rounds.push_back(i);
    worked = allocated = false;
  }
  if (!search.recur(rounds)) return {};

  Candidate reuse{Form::ReuseMemory};
  Candidate without_wait{Form::ReuseMemoryWithoutWait};
  for (const auto& [name, calls] : by_name) {
    if (!search.recur(calls)) continue;
    const double usual = usual_host_time(replay, calls);
    for (const std::size_t i : calls) {
      const ReplayCall& call = replay.calls[i];
      // A first call that takes over ten times as long as usual also started a library. The fix would only
      // move that time.
      constexpr double far_longer = 10;
      const bool is_steady = search.loop != nullptr && !call.warms_up;
      const double saved =
          is_steady ? call.lead + call.tail : std::min(call.lead + call.tail, far_longer * usual);
      const double touching = is_steady ? first_touch(replay, i) : 0;
      reuse.edits.emplace_back(edit::ReuseMemory{i, true, saved, touching});
      without_wait.edits.emplace_back(edit::ReuseMemory{i, call.closing, saved, touching});
    }
  }
  return {reuse, without_wait};
}

}  // namespace copyscope
