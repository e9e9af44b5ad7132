// What the readers of other tools' traces, and of our own recordings, have in common.
#pragma once

#include <filesystem>
#include <set>

#include "profiling/base/task.h"
#include "profiling/trace/builder.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// Several files can be read into one, as the ranks of a job are.
class Import {
 public:
  TraceBuilder builder;
  std::vector<Diagnostic> diagnostics;
  Nanoseconds epoch = 0;   ///< When it began, by the real-time clock. 0 if that is unknown.
  bool simulated = false;  ///< It is our own export of a simulated run.

  /// A number for a process that no process of an earlier file has: `wanted` itself, if that is free.
  std::uint32_t new_process(std::uint32_t wanted) {
    while (!processes_.insert(wanted).second) ++wanted;
    return wanted;
  }

  void note_time(Nanoseconds real_time) { epoch = epoch == 0 ? real_time : std::min(epoch, real_time); }

 private:
  std::set<std::uint32_t> processes_;
};

}  // namespace copyscope
