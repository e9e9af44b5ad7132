#pragma once

#include "engine/experiment/format/program.h"

namespace copyscope {

/// How much a program asks for, counted without unrolling it. The counts are exact for plain steps on buffers
/// of one size, and otherwise a close bound. They are doubles, as absurd files overflow integers.
struct Cost {
  double operations = 0;
  double moved_bytes = 0;  ///< By copies, kernels and memsets.
  double multiply_adds = 0;
  double kernel_time = 0;  ///< Nanoseconds of fixed durations and of the CPU's arithmetic.
  Bytes pageable_bytes = 0;
  Bytes pinned_bytes = 0;
  Bytes device_bytes = 0;
  Spot busiest{};  ///< The step with the most operations.

  Bytes buffer_bytes() const { return pageable_bytes + pinned_bytes + device_bytes; }
};

Cost cost_of(const Program& program);

}  // namespace copyscope
