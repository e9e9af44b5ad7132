// The loops of one process, from a range that repeats or from the period of its calls.
#pragma once

#include "profiling/base/statistics.h"
#include "profiling/structure/dependencies.h"
#include "profiling/structure/scope.h"

namespace copyscope {

struct Loop {
  /// When the host began each iteration, and last when it left the loop. Work belongs to the iteration that
  /// issued it.
  std::vector<Nanoseconds> issued{};
  /// The same moments, each put off until all the work before it had ended. An iteration's time lies between
  /// two of these, so it is the GPU's time where the host runs ahead.
  std::vector<Nanoseconds> done{};
  std::size_t warm_up = 0;  ///< How many of the first iterations are far slower than the rest.
  Timing time{};            ///< Of an iteration that counts.
  std::string range{};      ///< That marks its iterations, if one does.
  bool launches = true;     ///< It runs kernels, and does not only copy.
  /// In order: the iterations after the warm-up that the recorder disturbed to gather evidence. None is
  /// listed if too few others would be left.
  std::vector<std::size_t> watched{};

  std::size_t iterations() const { return done.size() - 1; }
  Interval iteration(std::size_t index) const { return {done[index], done[index + 1]}; }
  Interval span() const { return {done.front(), done.back()}; }
  /// Without the warm-up.
  Interval steady() const { return {done[warm_up], done.back()}; }
  /// Whether an iteration is in the loop's figures: it is after the warm-up, and not watched.
  bool counts(std::size_t index) const {
    return index >= warm_up && !std::ranges::binary_search(watched, index);
  }
  std::size_t counted() const { return iterations() - warm_up - watched.size(); }
  IntervalSet counted_time() const;
  /// Of each iteration that counts.
  std::vector<Nanoseconds> counted_lengths() const;
  double mean() const { return ratio(counted_time().length(), static_cast<std::int64_t>(counted())); }
  /// Whether that is far from the median, as when some iterations do more or stall.
  bool is_uneven() const;
  /// An iteration that takes about the median time, from the middle of the loop.
  std::size_t typical() const;
  /// Of those that count.
  std::size_t slowest() const;
  /// The iteration that was running at `moment`, or else the nearest.
  std::size_t iteration_at(Nanoseconds moment) const;
};

/// The calls of one process, in order.
struct ProcessCalls {
  std::uint32_t process = 0;
  Interval reach{};              ///< The time of the scope that is this process's.
  Nanoseconds start_up = 0;      ///< When CUDA had started. 0 if the trace does not cover that.
  std::vector<EventId> calls{};  ///< Without those that lie within others or outside the scope's reach, and
                                 ///< those of threads that only look on.
  /// For each call, the latest end among the work that it and the earlier calls in the scope issued.
  NarrowColumn<Nanoseconds> work_done{};
  std::vector<EventId> ranges{};
  std::vector<EventId> watching{};  ///< The recorder's evidence windows, and its looks at calls.

  /// The start of its time in the scope, once CUDA has started.
  Nanoseconds begun() const { return std::max(reach.start, start_up); }
  /// How many of its calls start before `time`.
  std::size_t calls_before(const Trace& trace, Nanoseconds time) const;
  /// `time`, or the end of the work that was issued before it if that is later.
  Nanoseconds done_by(const Trace& trace, Nanoseconds time) const;
};

/// In order of time. They do not overlap.
std::vector<Loop> find_loops(const Trace& trace, const Dependencies& graph, const Scope& scope,
                             const ProcessCalls& process);

}  // namespace copyscope
