// A finding asks what a trace cannot show. An experiment's Plan knows every byte, and answers most of that.
#pragma once

#include "engine/experiment/format/plan.h"
#include "engine/prediction/advice/finding.h"

namespace copyscope {

/// The needs that hold everywhere in the Plan. One that is not among them may still hold in a part of it.
/// A step of a fixed duration stands for work whose use of data is unknown, so it leaves its questions open.
std::set<Need> needs_met_by(const Plan& plan);

/// All the pageable buffers that the driver copies to or from the GPU, which pinning would pin.
HostMemory pageable_buffers_of(const Plan& plan);

}  // namespace copyscope
