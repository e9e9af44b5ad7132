#pragma once

#include "engine/cuda/workspace.h"

namespace copyscope {

/// Issues a Plan's operations. Both the plan and the workspace, prepared for it, must outlast this.
class Executor {
 public:
  Executor(const Plan& plan, const Workspace& workspace) : plan_(plan), workspace_(workspace) {}

  /// One pass: the host's time from the first step until the device is idle after the last.
  Nanoseconds run_pass();

  /// As run_pass, noting `clock()` before each operation and before the last wait.
  Nanoseconds run_pass(Nanoseconds (*clock)(), std::vector<Nanoseconds>& stamps);

  std::int64_t passes() const { return passes_; }

 private:
  template <class BeforeEach>
  Nanoseconds time_pass(const BeforeEach& before_each);
  cudaError_t issue(const Op& op) const;

  const Plan& plan_;
  const Workspace& workspace_;
  std::int64_t passes_ = 0;
};

}  // namespace copyscope
