// The communication kernels of a trace, matched across its GPUs. docs/ranks.md gives the rules in words.
#pragma once

#include "profiling/base/intervals.h"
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

  /// How long a kernel moved data. Outside `all_traced` it may have waited for a rank that is not seen, so it
  /// is then given no more than is usual for kernels like it.
  Nanoseconds likely_moving(const Trace& trace, EventId kernel) const;

  /// `all_time`, unless others have whole collectives before the process's trace begins or after it ends. It
  /// is then cut at that end.
  Interval traced(std::uint32_t process) const;
  /// The part that is common to all processes. It is `all_time` if they have none.
  Interval all_traced() const { return all_traced_; }
  /// Whether most meetings there have fewer kernels than their groups are said to have ranks.
  bool lacks_partners() const { return lacks_partners_; }

 private:
  void find_traced_times(const Trace& trace);
  void find_usual_moving(const Trace& trace);

  bool lacks_partners_ = false;
  std::map<std::uint32_t, Interval> traced_;
  Interval all_traced_ = all_time;
  std::map<std::pair<NameId, Bytes>, Nanoseconds> usual_moving_;  ///< By the kernel's name and size.
  std::vector<Meeting> meetings_;
  std::vector<std::pair<EventId, std::uint32_t>> meeting_of_;  ///< In order of kernel.
};

}  // namespace copyscope
