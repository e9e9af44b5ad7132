#include "engine/app/use_cases/staging_gain.h"

#include "engine/boost/payoff.h"
#include "engine/staging/stager.h"

namespace copyscope {

StagingGain staging_gain(const Trace& trace, const DeviceProfile& profile) {
  const EventColumns& events = trace.columns();
  double by_pinning = 0;
  double steady = 0;
  double whole = 0;
  Bytes large_bytes = 0;
  for (EventId id = 0; id < trace.size(); ++id) {
    const EventKind kind = events.kind[id];
    if ((kind != EventKind::Upload && kind != EventKind::Download) || !trace.is_pageable(id)) continue;
    const Bytes bytes = events.bytes[id];
    if (bytes <= 0) continue;
    const LinkProfile& link = kind == EventKind::Upload ? profile.upload : profile.download;
    const auto time = static_cast<double>(events.end[id] - events.start[id]);
    const double pinned = link.pinned.at(bytes);
    by_pinning += std::max(0.0, time - pinned);
    if (bytes < boosting::smallest_staged_copy) continue;
    const double gain = std::max(0.0, time - std::max(pinned, link.staged.at(bytes)));
    steady += gain;
    large_bytes += bytes;
    if (large_bytes >= boosting::bytes_that_repay_the_slots) whole += gain;
  }
  if (whole == 0) return {};
  const Bytes ring = staging::with_small_ring(staging_threads_for(INT_MAX)).ring_bytes();
  return {steady / by_pinning, whole / by_pinning, profile.memory.pinned.at(ring)};
}

}  // namespace copyscope
