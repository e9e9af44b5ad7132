// What the rules, the judge and apply_edits all ask about edits and their calls.
#include "engine/prediction/edits/edit.h"

#include <algorithm>

namespace copyscope {

bool lie_side_by_side(const Replay& replay, const std::vector<std::size_t>& calls) {
  std::optional<Interval> before;
  return std::ranges::all_of(calls, [&](std::size_t call) {
    const std::optional<Interval> own = replay.addresses(replay.calls[call], true);
    const bool follows = own && (!before || before->end == own->start);
    before = own;
    return follows;
  });
}

bool is_awaited_before_refill(const Replay& replay, std::size_t upload) {
  constexpr std::size_t farthest = 64;
  // In this share of the time that it takes to copy the source, the host cannot have filled it anew.
  constexpr double too_short_to_refill = 0.1;
  // A second thread could refill it at any time. The first of a replay's threads has only its marks.
  if (replay.threads > 2) return false;
  const ReplayWork& copy = replay.calls[upload].work.front();
  double time_left = too_short_to_refill * replay.profile.host_copy.at(copy.bytes);
  for (std::size_t i = upload + 1; i < std::min(replay.calls.size(), upload + farthest); ++i) {
    const ReplayCall& call = replay.calls[i];
    time_left -= call.pause;
    if (time_left < 0) return false;
    if (call.removed || call.event == none) continue;
    const auto is_elsewhere = [&](const ReplayWork& work) { return work.stream != copy.stream; };
    if (std::ranges::any_of(call.work, is_elsewhere)) return false;
    if (call.work.empty())
      return replay.is_sync(call) &&
             (call.wait.kind == HostWait::Device
                  ? replay.streams[call.wait.stream].device == replay.streams[copy.stream].device
                  : call.wait.kind == HostWait::Stream && call.wait.stream == copy.stream);
    if (call.wait.kind == HostWait::OwnWork && call.work.front().kind == EventKind::Download) return true;
  }
  return false;
}

std::vector<std::size_t> calls_of(const Edit& edit) {
  return std::visit(
      [](const auto& each) {
        std::vector<std::size_t> calls;
        if constexpr (requires { each.jobs; }) {
          for (const edit::Job& job : each.jobs)
            calls.insert(calls.end(), job.calls.begin(), job.calls.end());
        } else if constexpr (requires { each.calls; }) {
          calls = each.calls;
        } else {
          calls = {each.call};
        }
        return calls;
      },
      edit);
}

}  // namespace copyscope
