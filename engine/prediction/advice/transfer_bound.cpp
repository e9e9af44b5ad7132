#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_transfer_bound(Replay& replay, const Machine& machine) {
  const EventColumns& events = replay.trace->columns();
  std::map<int, std::vector<Interval>> copies;
  std::map<int, Interval> spans;
  Fix fix;
  Bytes bytes = 0;
  double at_full_speed = 0;
  double spent = 0;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    if (!replay.calls[i].in_scope && (i > 0 || !replay.ranges.empty())) continue;
    for (ReplayWork& work : replay.calls[i].work) {
      const Interval time{events.start[work.event], events.end[work.event]};
      const int device = replay.streams[work.stream].device;
      Interval& span = spans.try_emplace(device, time).first->second;
      span = {std::min(span.start, time.start), std::max(span.end, time.end)};
      if (!is_transfer(work.kind) || work.bytes < mebibyte) continue;
      copies[device].push_back(time);
      bytes += work.bytes;
      spent += work.duration;
      at_full_speed += link_of(replay.profile, work).pinned.at(work.bytes);
      work.bytes /= 2;
      work.duration /= 2;
      if (i > 0) fix.calls.push_back(i);
    }
  }
  double share = 0;
  for (auto& [device, times] : copies) {
    std::ranges::sort(times, {}, &Interval::start);
    IntervalSet busy;
    for (const Interval& time : times) busy.add(time);
    share = std::max(share, ratio(busy.length(), spans[device].length()));
  }
  if (share < 0.75 || at_full_speed < 0.6 * spent) return {};
  fix.title = "The link is the limit";
  fix.happened = fmt::format(
      "The link is busy for {} of the GPU's working time, and moves {} at about its full speed. More streams "
      "cannot shorten that.",
      format_percent(share), format_size(bytes));
  fix.change = machine.pytorch
                   ? "Move fewer bytes: send uint8 or half precision and convert on the GPU, and keep on the "
                     "GPU what is used again."
                   : "Move fewer bytes: keep data on the GPU for more kernels, use smaller types, or "
                     "compress. `copyscope record --hash` finds uploads that are repeated.";
  fix.assumes = "No saving is claimed, as this changes what the program does.";
  return fix;
}

}  // namespace copyscope
