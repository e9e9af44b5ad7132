#include <set>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

std::vector<Candidate> detect_repeated_transfer(const RuleInput& search) {
  const Replay& replay = search.replay;
  Candidate skip{Form::SkipUploads};
  std::set<std::int64_t> targets;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    const ReplayWork* copy = lone_transfer(call);
    if (copy == nullptr || copy->kind != EventKind::Upload || call.event == none) continue;
    // The same bytes in a second buffer are a second copy, and no repeat.
    const std::optional<Interval> target = replay.addresses(call, false);
    const bool is_new_target = target && targets.insert(target->start).second;
    if (search.holds(call) && !is_new_target &&
        replay.trace->detail(call.event, Detail::Repeated) == static_cast<int>(Repeat::InPlace))
      skip.edits.emplace_back(edit::SkipUpload{i});
  }
  return {skip};
}

}  // namespace copyscope
