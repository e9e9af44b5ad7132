#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_pageable_memory(Replay& replay, const Machine& machine) {
  // Pinning a scalar gains nothing.
  Fix fix{.calls = calls_where(replay, [&](const ReplayCall& call) {
            const ReplayWork* copy = lone_transfer(call);
            return copy != nullptr && copy->memory == MemoryKind::Pageable && copy->bytes > kibibyte;
          })};
  if (fix.calls.empty()) return fix;
  double spent = 0;
  // Without addresses, all that is known is that each direction has a buffer as large as its largest copy.
  std::map<std::pair<EventKind, std::int64_t>, Bytes> buffers;
  for (const std::size_t i : fix.calls) {
    ReplayCall& call = replay.calls[i];
    ReplayWork& copy = call.work.front();
    spent += call.lead + copy.launch + copy.duration + std::max(0.0, call.tail);
    Bytes& size = buffers[{
        copy.kind, call_detail(replay, call,
                               copy.kind == EventKind::Upload ? Detail::SourceAddress : Detail::TargetAddress)
                       .value_or(0)}];
    size = std::max(size, copy.bytes);
    copy.memory = MemoryKind::Pinned;
    const double before = copy.duration;
    retime_copy(replay, call);
    if (copy.bytes >= 4 * mebibyte) copy.duration = std::min(copy.duration, before);
  }
  Bytes pinned = 0;
  for (const auto& [where, size] : buffers) pinned += size;
  const double pinning = replay.profile.memory.registering.at(pinned);
  if (machine.counts_set_up) replay.calls[fix.calls.front()].lead += pinning;
  const Bytes bytes = bytes_of(replay, fix.calls);
  fix.title = "Pin the host memory";
  fix.happened = bytes <= std::ssize(fix.calls) * small_copy
                     ? fmt::format(
                           "{} of pageable memory, {} in all, went through the driver's staging. Even an "
                           "asynchronous call then holds the host, and may wait for other work.",
                           counted(std::ssize(fix.calls), "small copy", "small copies"), format_size(bytes))
                     : fmt::format(
                           "{} moved {} of pageable memory at {}. The driver stages it on the CPU and holds "
                           "the host meanwhile, "
                           "even in an asynchronous call. Pinned memory moves at {}.",
                           counted(std::ssize(fix.calls), "copy", "copies"), format_size(bytes),
                           format_bandwidth(static_cast<double>(bytes) / std::max(1.0, spent)),
                           format_bandwidth(replay.profile.upload.speed()));
  fix.change = machine.pytorch
                   ? "Give the DataLoader pin_memory=True, or call pin_memory() on tensors that are reused, "
                     "and move them with .to(device, non_blocking=True)."
                   : "Allocate the host buffers with cudaMallocHost, or pin them once with cudaHostRegister.";
  fix.assumes = "The buffers are pinned once and reused.";
  fix.one_off =
      fmt::format("Pinning at least {} takes {} with cudaHostRegister, {}, or {} with cudaMallocHost.",
                  format_size(pinned), format_duration(pinning),
                  machine.counts_set_up ? "which is counted" : "which is not counted",
                  format_duration(replay.profile.memory.pinned.at(pinned)));
  return fix;
}

}  // namespace copyscope
