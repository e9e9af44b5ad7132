#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

/// The waits that emptied the GPU when nothing had overlapped since the last one. A wait that leaves it busy
/// costs nothing, and one that ends a stretch of overlap is a pipeline's own end.
std::vector<std::size_t> draining_waits(const Replay& replay) {
  constexpr Bytes read_back = 4 * kibibyte;
  const EventColumns& events = replay.trace->columns();
  struct Stretch {
    Nanoseconds end = 0;
    Nanoseconds busy = 0;
    Nanoseconds overlapped = 0;
    bool follows_join = false;
  };
  std::map<std::uint32_t, Stretch> stretches;
  std::map<std::pair<std::string_view, bool>, std::vector<std::size_t>> kinds;
  const std::size_t last = working_calls(replay).second;
  for (std::size_t i = 0; i < last; ++i) {
    const ReplayCall& call = replay.calls[i];
    if (call.removed) continue;
    Stretch& stretch = stretches[replay.threads[call.thread].process];
    for (const ReplayWork& work : call.work) {
      if (work.event == none) continue;
      stretch.busy += events.end[work.event] - events.start[work.event];
      stretch.overlapped +=
          std::max<Nanoseconds>(0, std::min(stretch.end, events.end[work.event]) - events.start[work.event]);
      stretch.end = std::max(stretch.end, events.end[work.event]);
    }
    const ReplayWork* copy = lone_transfer(call);
    const bool need_not_wait = copy != nullptr
                                   ? copy->memory == MemoryKind::Pinned || copy->bytes <= read_back
                                   : is_sync(replay, call);
    if (call.wait == ReplayCall::Wait::Nothing || !need_not_wait ||
        stretch.end > call.time.end + 3 * microsecond)
      continue;
    const bool joins = stretch.busy == 0 ? stretch.follows_join : 8 * stretch.overlapped > stretch.busy;
    if (call.in_scope && !call.closing && !joins)
      kinds[{call_name(replay, call), stretch.busy == 0}].push_back(i);
    stretch = {.end = stretch.end, .follows_join = joins};
  }
  // The rarer kinds end an outer loop, whose results the host may well need.
  std::size_t most = 0;
  for (const auto& [kind, calls] : kinds) most = std::max(most, calls.size());
  std::vector<std::size_t> waits;
  for (const auto& [kind, calls] : kinds) {
    if (calls.size() >= 3 && 3 * calls.size() > most) waits.insert(waits.end(), calls.begin(), calls.end());
  }
  std::ranges::sort(waits);
  return waits;
}

}  // namespace

Fix fix_blocking_sync(Replay& replay, const Machine& machine) {
  Fix fix{.calls = draining_waits(replay)};
  if (fix.calls.empty()) return fix;
  const std::string name = usual_name(replay, fix.calls);
  Nanoseconds waited = 0;
  std::size_t read_backs = 0;
  const ReplayWork* before = nullptr;
  bool unordered = false;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    ReplayCall& call = replay.calls[i];
    if (!call.work.empty() && !call.removed) {
      // Where the wait ordered two stages that are in different streams, an event must.
      ReplayWork& next = call.work.front();
      const bool is_next_stage =
          unordered && (before->kind == EventKind::Upload
                            ? next.kind != EventKind::Upload
                            : before->kind != EventKind::Download && next.kind == EventKind::Download);
      if (is_next_stage && next.stream != before->stream) next.after.push_back(before->event);
      before = &call.work.back();
      unordered = false;
    }
    if (!std::ranges::binary_search(fix.calls, i)) continue;
    waited += call.time.length();
    for (ReplayWork& copy : call.work) {
      read_backs += copy.kind == EventKind::Download && copy.bytes <= 4 * kibibyte ? 1 : 0;
      if (copy.memory == MemoryKind::Pageable) copy.memory = MemoryKind::Pinned;
    }
    stop_waiting(replay, call);
    unordered = before != nullptr;
  }
  const bool reads_back = 3 * read_backs >= fix.calls.size();
  fix.title = reads_back ? "Stop reading back at every step" : "Do not wait inside the loop";
  fix.happened = fmt::format(
      "The host waited {}, mostly in {}, for {} in all. Each time the GPU ran dry before it got more work.",
      counted(std::ssize(fix.calls), "time"), name, format_duration(static_cast<double>(waited)));
  fix.change =
      machine.pytorch
          ? "Take .item(), .cpu(), printing of tensors and torch.cuda.synchronize() out of the step: add up "
            "on the GPU, and read now and then. Move pinned inputs with non_blocking=True."
      : reads_back ? "Keep the values on the device and copy them once, or copy each with cudaMemcpyAsync to "
                     "pinned memory and read it a step later."
                   : "Wait once, after the loop, and use cudaMemcpyAsync. A stream keeps its own order; "
                     "order two streams with cudaStreamWaitEvent.";
  fix.assumes = "The host needs no result, and reuses no buffer, before the loop ends.";
  return fix;
}

}  // namespace copyscope
