// Unions of a device's work, kept in constant memory as its events go by in order of start.
#pragma once

#include "profiling/base/intervals.h"
#include "profiling/trace/event.h"

namespace copyscope {

struct Union {
  Nanoseconds reach = 0;  ///< The latest end so far.
  Nanoseconds length = 0;

  /// Returns the part of `time` that was not covered yet, which may have no length.
  Interval add(Interval time) {
    const Interval fresh{std::max(time.start, reach), std::max(time.end, reach)};
    length += fresh.length();
    reach = fresh.end;
    return fresh;
  }
};

struct Coverage {
  /// What one event adds. Either may have no length.
  struct Change {
    Interval idle;     ///< The gap that it ends. The first event's starts at 0.
    Interval overlap;  ///< Of kernels and transfers.
  };

  Union busy;
  Union kernel;
  Union transfer;

  Change add(EventKind kind, Interval time) {
    Change change{{std::min(busy.reach, time.start), time.start}, {}};
    busy.add(time);
    if (kind != EventKind::Kernel && !is_transfer(kind)) return change;
    // All that came before started no later, so the other kind is busy without a break up to its reach.
    const Interval fresh = (kind == EventKind::Kernel ? kernel : transfer).add(time);
    const Nanoseconds other = (kind == EventKind::Kernel ? transfer : kernel).reach;
    change.overlap = {fresh.start, std::clamp(other, fresh.start, fresh.end)};
    return change;
  }
};

}  // namespace copyscope
