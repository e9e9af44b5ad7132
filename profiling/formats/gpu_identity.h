// Which of the devices that a job's processes name are the same physical GPU.
#pragma once

#include "profiling/formats/rank_clocks.h"

namespace copyscope {

/// Fills in each part's `devices`, so that each physical GPU has one number. The GPUs keep their own numbers
/// if no two have the same, and are otherwise numbered in the order of the parts. The parts must be on one
/// clock.
void number_gpus(std::vector<TracePart>& parts, const std::vector<PartCollectives>& collectives);

}  // namespace copyscope
