// A run's time by kernel, by range and by rank, and its bytes by buffer, for the tables of the reports and of
// the window.
#pragma once

#include "profiling/analysis/buffer_table.h"
#include "profiling/analysis/job_summary.h"
#include "profiling/analysis/kernel_table.h"
#include "profiling/structure/ranges.h"

namespace copyscope {

struct Breakdown {
  KernelTable kernels{};             ///< Of the subject: of all ranks, unless it names one.
  std::vector<RangeGroup> ranges{};  ///< Of the same ranks, over the whole trace.
  JobSummary job{};                  ///< It has one rank for a trace that is no job's.
  BufferTable buffers{};
};

}  // namespace copyscope
