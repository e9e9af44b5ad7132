#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_slow_link(Replay& replay, const Machine& machine) {
  // Healthy machines of one kind differ by less than this.
  constexpr double slow = 1.5;
  const auto expected = [&](const ReplayWork& copy) {
    return link_of(machine.expected, copy).pinned.at(copy.bytes);
  };
  const std::vector<std::size_t> large = calls_where(replay, [&](const ReplayCall& call) {
    const ReplayWork* copy = lone_transfer(call);
    return copy != nullptr && copy->memory == MemoryKind::Pinned && copy->bytes >= 2 * mebibyte &&
           copy->load == 1 && !is_pitched(replay, call);
  });
  Fix fix;
  double spent = 0;
  for (const EventKind direction : {EventKind::Upload, EventKind::Download}) {
    std::vector<std::size_t> own;
    std::ranges::copy_if(large, std::back_inserter(own),
                         [&](std::size_t i) { return replay.calls[i].work.front().kind == direction; });
    const auto is_slow = [&](std::size_t i) {
      return replay.calls[i].work.front().duration > slow * expected(replay.calls[i].work.front());
    };
    // Copies that only now and then are slow had company on the link.
    if (4 * std::ranges::count_if(own, is_slow) < 3 * std::ssize(own)) continue;
    for (const std::size_t i : own) {
      ReplayWork& copy = replay.calls[i].work.front();
      spent += copy.duration;
      copy.duration = std::min(copy.duration, expected(copy));
      fix.calls.push_back(i);
    }
  }
  if (fix.calls.empty()) return fix;
  std::ranges::sort(fix.calls);
  fix.title = "Find out why the link is slow";
  fix.happened = fmt::format("Large pinned copies ran at {}, where {} {}.",
                             format_bandwidth(static_cast<double>(bytes_of(replay, fix.calls)) / spent),
                             machine.profiled ? "the profile of " + machine.expected.device.name + " has"
                                              : "others in this trace reach",
                             format_bandwidth(machine.expected.upload.speed()));
  fix.change =
      "Run `copyscope doctor` on that machine, which reads the link's generation and width under load. Run "
      "the program on the GPU's NUMA node, with numactl --cpunodebind and --membind, and see whether another "
      "GPU shares the link.";
  fix.assumes = "The machine can be made to reach that speed.";
  return fix;
}

}  // namespace copyscope
