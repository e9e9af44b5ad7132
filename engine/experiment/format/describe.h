#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

/// A step in a few plain words, such as "Copy input → work", for the composer and the timeline.
std::string describe_step(StepKind kind, const Fields& fields);

}  // namespace copyscope
