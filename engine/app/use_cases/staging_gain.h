// What the boost library's staging gains, set against what pinning the same copies in the source would.
#pragma once

#include "engine/prediction/model/profile.h"
#include "profiling/trace/trace.h"

namespace copyscope {

struct StagingGain {
  double steady_share = 0;  ///< Of the gain from pinning, once the library has started to stage.
  double whole_share = 0;   ///< The same over the whole run, whose first copies go to the driver.
  double set_up = 0;        ///< The nanoseconds that it takes to pin the stager's ring.
};

StagingGain staging_gain(const Trace& trace, const DeviceProfile& profile);

}  // namespace copyscope
