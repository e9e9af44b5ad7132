#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

std::vector<Candidate> detect_slow_link(const RuleInput& search) {
  // Healthy machines of one kind differ by less than this.
  constexpr double slow = 1.5;
  // A link is only blamed for copies whose fixed costs are far too small to explain that.
  constexpr Bytes least_bytes = 2 * large_copy;
  // Copies that are slow less often than this had company on the link.
  constexpr double nearly_always = 0.75;
  const Replay& replay = search.replay;
  Candidate mend{Form::MendLink};
  for (const EventKind direction : {EventKind::Upload, EventKind::Download}) {
    const LinkProfile& link =
        direction == EventKind::Upload ? search.machine.expected.upload : search.machine.expected.download;
    const std::vector<std::size_t> large = search.calls_where([&](const ReplayCall& call) {
      const ReplayWork* copy = lone_transfer(call);
      return copy != nullptr && copy->kind == direction && copy->memory == MemoryKind::Pinned &&
             copy->bytes >= least_bytes && copy->load == 1 && !replay.is_pitched(call) && !call.retimed;
    });
    const auto is_slow = [&](std::size_t i) {
      const ReplayWork& copy = replay.calls[i].work.front();
      return copy.duration > slow * link.pinned.at(copy.bytes);
    };
    if (ratio(std::ranges::count_if(large, is_slow), std::ssize(large)) < nearly_always) continue;
    for (const std::size_t i : large) {
      const ReplayWork& copy = replay.calls[i].work.front();
      mend.edits.emplace_back(edit::Retime{i, std::min(copy.duration, link.pinned.at(copy.bytes))});
    }
  }
  return {mend};
}

}  // namespace copyscope
