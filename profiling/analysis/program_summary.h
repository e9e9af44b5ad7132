// A program's phases and loops, and what its main loop does: all that a verdict or a comparison needs,
// without the trace.
#pragma once

#include "profiling/analysis/causes.h"
#include "profiling/analysis/kernel_table.h"
#include "profiling/analysis/totals.h"
#include "profiling/structure/structure.h"

namespace copyscope {

struct ProgramSummary {
  Subject subject{};
  Nanoseconds start_up = 0;  ///< How long CUDA took to start.
  Interval work{};           ///< From the end of the start-up to the end of the GPU's last work.
  std::vector<Phase> phases{};
  std::vector<Loop> loops{};  ///< The one with the most time first.

  std::vector<TimeBudget> work_budgets{};
  /// It has a loop, and the subject is not just a part of each iteration.
  bool is_about_loop = false;

  // These are of the main loop after its warm-up, if it is about that, and otherwise of `work`.
  Interval measured{};
  Nanoseconds counted_time = 0;  ///< Without the iterations that the recorder watched, as the rest are.
  std::vector<DeviceTotals> devices{};
  std::vector<TimeBudget> budgets{};
  Nanoseconds pageable_time = 0;        ///< Of the transfers of the process that they are about.
  std::vector<KernelTotals> kernels{};  ///< By name: of all ranks, unless the subject names one.

  const Loop* main_loop() const { return loops.empty() ? nullptr : &loops.front(); }
};

ProgramSummary summarize_program(const Structure& structure, const Explainer& explainer,
                                 const Task& task = {});
/// The main loop, if a summary is about it, and otherwise null.
const Loop* loop_in_focus(const Structure& structure);

/// One way in which an iteration differs from the typical one.
struct IterationDifference {
  enum class Sort : std::uint8_t { Call, Work, HostPause };

  Sort sort = Sort::Call;
  std::string name{};  ///< Of the call, the kernel or the kind of work. For a pause, of the call after it.
  std::int64_t count = 0;
  std::int64_t usual_count = 0;
  Nanoseconds time = 0;
  Nanoseconds usual_time = 0;
  EventId longest = none;  ///< In that iteration. For a pause, the call after it.
};

/// What an iteration of one of the lead process's loops spent more time on than the typical one, the most
/// first. A call's time leaves out its wait for the GPU, so that the work is named and not the sync behind
/// it.
std::vector<IterationDifference> differences_of_iteration(const Structure& structure, const Loop& loop,
                                                          std::size_t iteration);

}  // namespace copyscope
