#pragma once

#include "engine/app/session/session.h"
#include "engine/experiment/format/check.h"
#include "profiling/analysis/buffer_table.h"

namespace copyscope {

/// The buffer tables of an experiment's runs. They come from its Plan, which knows every byte, and are of one
/// whole pass.
class PlannedBuffers {
 public:
  explicit PlannedBuffers(const Sweep& sweep);

  /// Empty for a program's run, an exercise's, an imitation's, and one that is too long to expand in a
  /// moment.
  BufferTable of(const Run& run, const Trace& trace) const;
  /// Nothing for the same runs.
  std::optional<Plan> plan_of(const Run& run) const;

 private:
  CheckedExperiment experiment_;
  std::map<std::string, std::size_t> runs_;  ///< By name.
};

}  // namespace copyscope
