// How much memory the fixes may hold. What they hold is given back when this process needs it, but another
// process has no way to ask for it, so it must stay a small part.
#pragma once

#include "profiling/base/units.h"

namespace copyscope::boosting {

/// For the blocks that are kept on the current context's GPU, and again for its pool. 0 if it is unknown.
Bytes most_kept_device_bytes();
Bytes most_kept_pinned_bytes();

/// Whether the current context's GPU has too little free memory for us to hold more. In doubt it has.
bool is_device_nearly_full();

}  // namespace copyscope::boosting
