#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

// Any call that issues nothing and waits for nothing, and yet is costly time after time.
std::vector<Candidate> detect_slow_call(const RuleInput& search) {
  if (search.is_one_off) return {};
  const Replay& replay = search.replay;
  // A call that only talks to the driver takes a microsecond or two.
  constexpr double costly = 8 * microsecond;
  std::map<std::string_view, std::vector<std::size_t>> by_name;
  for (const std::size_t i : search.calls_where(
           [](const ReplayCall& call) { return call.event != none && call.work.empty() && !call.waits(); })) {
    const CallKind kind = replay.traits(replay.calls[i]).kind;
    if (kind == CallKind::Other || kind == CallKind::Lookup || kind == CallKind::Handle ||
        kind == CallKind::Start || kind == CallKind::Share || kind == CallKind::MapHost)
      by_name[replay.name(replay.calls[i])].push_back(i);
  }
  Candidate lookups{Form::KeepLookups};
  for (const auto& [name, calls] : by_name) {
    const double usual = usual_host_time(replay, calls);
    // Libraries load each of their kernels, and make each handle, when it is first needed, which may be late.
    const bool may_be_first_uses = replay.traits(replay.calls[calls.front()]).kind == CallKind::Handle;
    if (usual < costly || !search.recur(calls, may_be_first_uses) ||
        (search.loop == nullptr && search.machine.program.pytorch && may_be_first_uses))
      continue;
    for (const std::size_t i : calls) {
      const ReplayCall& call = replay.calls[i];
      const bool is_steady = search.loop != nullptr && !call.warms_up;
      // What an early call takes beyond this is the start of a library, which the fix would only move.
      const double most = 3 * usual;
      const double time = call.lead + call.tail;
      lookups.edits.emplace_back(edit::Cheapen{i, is_steady ? time : std::min(time, most), true});
    }
  }
  return {lookups, {Form::KeepAnswers, lookups.edits}};
}

}  // namespace copyscope
