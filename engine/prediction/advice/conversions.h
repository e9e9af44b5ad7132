#pragma once

#include "engine/prediction/rules/rule.h"

namespace copyscope {

/// The uploads that PyTorch prepared on the CPU, by their calls.
std::map<EventId, Conversion> find_conversions(const Structure& structure);

}  // namespace copyscope
