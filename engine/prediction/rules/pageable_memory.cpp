#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// Whether the recorded addresses show that most of these uploads have a source of their own.
bool have_own_sources(const Replay& replay, const std::vector<Edit>& uploads) {
  std::vector<Interval> sources;
  Bytes bytes = 0;
  for (const Edit& each : uploads) {
    const auto source = replay.addresses(replay.calls[std::get<edit::Pin>(each).call], true);
    if (source) bytes += sources.emplace_back(*source).length();
  }
  const bool has_several = sources.size() > 1;
  return has_several && 2 * union_of(std::move(sources)).length() > bytes;
}

}  // namespace

std::vector<Candidate> detect_pageable_memory(const RuleInput& search) {
  using PinWait = edit::Pin::Wait;
  // A copy of up to this size is a value, whose staging takes no time to speak of.
  constexpr Bytes value = kibibyte;
  // The driver stages an upload of up to this size at once, and does not wait for the stream.
  constexpr Bytes staged_at_once = 64 * kibibyte;
  const Replay& replay = search.replay;
  Candidate pin{Form::Pin};
  Candidate without_waiting{Form::PinWithoutWaiting};
  Candidate one_buffer{Form::PinOneBuffer};
  bool any_is_async = false;
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) {
         return call.event != none && lone_transfer(call) != nullptr &&
                call.work.front().memory == MemoryKind::Pageable;
       })) {
    const ReplayCall& call = replay.calls[i];
    const ReplayWork& copy = call.work.front();
    // The converted tensor is a new one in pageable memory, however the program's own is pinned.
    if (!call.is_converted && search.machine.conversions.contains(call.event)) continue;
    // PyTorch's calls are all asynchronous, and each has a sync after it.
    const bool is_async = replay.traits(call).is_async && !search.machine.program.pytorch;
    // Pinning a value gains nothing, unless its asynchronous download is what holds the host.
    if (copy.bytes > value || (is_async && copy.kind == EventKind::Download))
      without_waiting.edits.emplace_back(edit::Pin{i, PinWait::Dropped});
    any_is_async = any_is_async || is_async;
    // A small upload that the driver staged at once would be slower if the host had to wait for it.
    if (copy.bytes <= value || (!call.waits() && copy.bytes <= staged_at_once)) continue;
    const bool shares_wait =
        is_async && copy.kind == EventKind::Upload && is_awaited_before_refill(replay, i);
    pin.edits.emplace_back(edit::Pin{i, shares_wait ? PinWait::Shared : PinWait::Kept});
    // Results that are kept need their own memory.
    if (copy.kind == EventKind::Upload) one_buffer.edits.emplace_back(edit::Pin{i, PinWait::Kept, true});
  }
  std::vector<Candidate> found{pin};
  if (any_is_async) found.push_back(without_waiting);
  // Pinning data that crosses once costs much of what it saves, and more than that in many small allocations.
  constexpr std::size_t many = 8;
  if (one_buffer.edits.size() >= many &&
      (search.loop == nullptr || !search.loop->launches || have_own_sources(replay, one_buffer.edits)))
    found.push_back(one_buffer);
  return found;
}

}  // namespace copyscope
