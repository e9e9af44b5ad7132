#include "engine/experiment/plan.h"

namespace copyscope {

EventKind Plan::direction(const Op& copy) const {
  const bool to_device = buffers[copy.target].on_device();
  if (buffers[copy.source].on_device()) return to_device ? EventKind::DeviceCopy : EventKind::Download;
  return to_device ? EventKind::Upload : EventKind::HostCopy;
}

Traffic Plan::traffic() const {
  Traffic traffic;
  for (const Op& op : ops) {
    if (op.kind != OpKind::Copy) continue;
    if (direction(op) == EventKind::Upload) traffic.upload += op.bytes;
    if (direction(op) == EventKind::Download) traffic.download += op.bytes;
  }
  return traffic;
}

}  // namespace copyscope
