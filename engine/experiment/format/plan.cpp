#include "engine/experiment/format/plan.h"

#include <fmt/core.h>

namespace copyscope {

std::string PlanStream::name() const {
  if (kind == StreamKind::Legacy) return "legacy";
  if (kind == StreamKind::PerThread) return fmt::format("of thread {}", number);
  std::string name = std::to_string(number);
  if (kind == StreamKind::Blocking) name += ", blocking";
  if (kind == StreamKind::InGraph) name += ", graph";
  if (high_priority) name += ", high";
  return name;
}

EventKind Plan::direction(const Op& copy) const {
  const PlanBuffer& source = buffers[copy.source];
  const PlanBuffer& target = buffers[copy.target];
  if (source.on_host()) return target.on_host() ? EventKind::HostCopy : EventKind::Upload;
  if (target.on_host()) return EventKind::Download;
  return source.on_peer == target.on_peer ? EventKind::DeviceCopy : EventKind::PeerCopy;
}

std::optional<EventKind> Plan::stated_direction(const Op& copy) const {
  const bool managed =
      buffers[copy.source].memory == Memory::Managed || buffers[copy.target].memory == Memory::Managed;
  return managed || direction(copy) == EventKind::PeerCopy ? std::nullopt : std::optional(direction(copy));
}

bool Plan::can_be_bare(const Op& copy, StreamKind stream) const {
  // A bare cudaMemcpy would not be ordered with any other stream.
  return copy.kind == OpKind::Copy && copy.shape == 0 && stream == StreamKind::Legacy &&
         is_transfer(direction(copy));
}

Traffic Plan::traffic() const {
  Traffic traffic;
  for (const Op& op : ops) {
    const bool copies = moves_bytes(op.kind) && op.kind != OpKind::HostCopy;
    const bool in_place = op.kind == OpKind::Kernel && buffers[op.target].on_host();
    const bool prefetches = op.kind == OpKind::Prefetch;
    if (in_place || (copies && direction(op) == EventKind::Upload) || (prefetches && op.amount == 0))
      traffic.upload += op.bytes;
    if (in_place || (copies && direction(op) == EventKind::Download) || (prefetches && op.amount == 1))
      traffic.download += op.bytes;
  }
  return traffic;
}

}  // namespace copyscope
