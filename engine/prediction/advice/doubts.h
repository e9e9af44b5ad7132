// What can be said where the rules have nothing to propose.
#pragma once

#include "engine/prediction/advice/finding.h"

namespace copyscope {

/// Nothing if the trace explains its time well enough to say that nothing is worth fixing.
std::optional<Doubt> doubt_about(const Structure& structure, const Advice& advice, double hidden_share);
/// Sets how long pinning took before the first work and after the last, if that is much of the run.
void note_pinning(const Structure& structure, Advice& advice);

}  // namespace copyscope
