// Which time of two runs can be compared, and their figures on that footing.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

enum class Basis {
  Iteration,  ///< Both are programs with the same main loop.
  Range,      ///< Both are limited to a range, or to a stretch of time.
  Work,       ///< Both are programs: from the end of CUDA's start-up to the end of the GPU's work.
  Whole,
};

std::string_view name_of(Basis basis);  ///< "iteration"

struct ComparedSide {
  Run run{};         ///< With the totals of the basis, and of only the GPU that is compared.
  double units = 1;  ///< How many iterations those totals are of.
  std::optional<Timing> time{};
  /// Where what is compared begins in its trace, so that two timelines can be lined up.
  Nanoseconds start = 0;
};

struct ComparedTimes {
  Basis basis = Basis::Whole;
  ComparedSide a{};
  ComparedSide b{};
  bool by_means = false;  ///< The iterations are so unlike that their mean is compared, and not their median.
};

/// Programs need their summaries, or they are compared whole.
ComparedTimes compared_times(const Run& a, const Run& b);

}  // namespace copyscope
