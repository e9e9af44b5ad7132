// What the advisor takes the machine of a trace to be.
#pragma once

#include "engine/prediction/advice/advisor.h"

namespace copyscope {

/// With no profile, the link has the speed that the trace shows.
Machine machine_of(const Structure& structure, const AdviceRequest& request);
/// The profile with its link scaled to the trace's own large pinned copies.
DeviceProfile fitted_profile(const Structure& structure, DeviceProfile profile);

}  // namespace copyscope
