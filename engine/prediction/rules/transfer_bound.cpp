#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

std::vector<Candidate> detect_transfer_bound(const RuleInput& search) {
  // The link is the limit if large copies fill this share of the GPU's working time.
  constexpr double mostly_busy = 0.75;
  // Below this share of the link's speed, the copies need to be made faster before they are made fewer.
  constexpr double about_full_speed = 0.6;
  const Replay& replay = search.replay;
  const EventColumns& events = replay.trace->columns();
  std::map<int, std::vector<Interval>> copies;
  std::map<int, Interval> spans;
  Candidate halve{Form::HalveBytes};
  double at_full_speed = 0;
  double spent = 0;
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) { return !call.work.empty(); })) {
    const double before = spent;
    for (const ReplayWork& work : replay.calls[i].work) {
      if (work.event == none) continue;
      const Interval time{events.start[work.event], events.end[work.event]};
      const int device = replay.streams[work.stream].device;
      Interval& span = spans.try_emplace(device, time).first->second;
      span = {std::min(span.start, time.start), std::max(span.end, time.end)};
      if (!is_transfer(work.kind) || work.bytes < large_copy) continue;
      copies[device].push_back(time);
      spent += work.duration;
      at_full_speed += replay.link(work).pinned.at(work.bytes);
    }
    if (spent > before) halve.edits.emplace_back(edit::HalveBytes{i});
  }
  double share = 0;
  for (auto& [device, times] : copies)
    share = std::max(share, ratio(union_of(std::move(times)).length(), spans[device].length()));
  if (share < mostly_busy || at_full_speed < about_full_speed * spent) return {};
  return {halve};
}

}  // namespace copyscope
