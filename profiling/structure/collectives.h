// The communication kernels of a trace, matched across its GPUs. docs/ranks.md gives the rules in words.
#pragma once

#include "profiling/trace/trace.h"

namespace copyscope {

/// What a communication kernel does, in nccl-tests' words: "all_reduce", "all_gather", "send_recv".
std::string operation_of(const Trace& trace, EventId kernel);

/// What nccl-tests multiply an operation's bytes by, so that its bandwidth can be held against a link's.
double bus_factor(std::string_view operation, std::int64_t group_size);

/// One GPU as one process uses it, with its communication kernels of one operation and group, in order.
struct KernelSeries {
  Place member{};  ///< It has only a process and a device.
  std::vector<EventId> kernels{};
};
/// The group, which is empty if the trace does not have it, and the operation.
using SeriesKey = std::pair<std::string, std::string>;
std::map<SeriesKey, std::vector<KernelSeries>> communication_series(const Trace& trace);

/// One collective: the kernels, one on each GPU that takes part, none of which can end before the last has
/// started.
struct Meeting {
  std::vector<EventId> kernels{};  ///< In order of start. There are at least two.

  EventId last() const { return kernels.back(); }
};

/// Immutable once it is built.
class Collectives {
 public:
  explicit Collectives(const Trace& trace);

  /// In the order in which their last kernels start.
  const std::vector<Meeting>& meetings() const { return meetings_; }
  /// A position among them, or `none` for a kernel whose partners the trace lacks.
  std::uint32_t meeting_of(EventId kernel) const;
  /// When a kernel stopped waiting for the last rank and began to move data. With no partners, that is its
  /// start.
  Nanoseconds moving_from(const Trace& trace, EventId kernel) const;

  /// Whether most meetings have fewer kernels than their groups are said to have ranks.
  bool lacks_partners() const { return lacks_partners_; }

 private:
  bool lacks_partners_ = false;
  std::vector<Meeting> meetings_;
  std::vector<std::pair<EventId, std::uint32_t>> meeting_of_;  ///< In order of kernel.
};

}  // namespace copyscope
