#include <utility>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

// By default the stream-ordered pool gives its unused memory back at every sync. That sync is then slow, and
// so is the next allocation, which has to map the memory again.
std::vector<Candidate> detect_pool_release(const RuleInput& search) {
  const Replay& replay = search.replay;
  // An allocation from a pool that has the memory takes a few microseconds.
  const double from_pool = 2 * replay.profile.latency.copy_call + replay.profile.tracing.copy_call;
  Candidate keep{Form::KeepPool};
  std::vector<std::size_t> slow;
  bool has_freed = false;
  bool has_released = false;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    const CallTraits traits = replay.traits(call);
    if (traits.allocator == Allocator::Pool && traits.kind == CallKind::Free) {
      has_freed = true;
    } else if (replay.is_sync(call) && std::exchange(has_freed, false)) {
      has_released = true;
      if (const double releasing = call.tail - replay.profile.latency.wake - from_pool;
          search.holds(call) && releasing > 0)
        keep.edits.emplace_back(edit::Cheapen{i, releasing});
    } else if (traits.allocator == Allocator::Pool && has_released && search.holds(call) &&
               call.lead > longest_latency) {
      keep.edits.emplace_back(edit::Cheapen{i, call.lead - from_pool});
      slow.push_back(i);
    }
  }
  if (!search.recur(slow)) return {};
  return {keep};
}

}  // namespace copyscope
