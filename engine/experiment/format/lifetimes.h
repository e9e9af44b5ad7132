#pragma once

#include "engine/experiment/format/program.h"

namespace copyscope {

/// Finds the first step that may use a buffer that is not allocated, or allocate or register one twice. It
/// does not unroll loops: a round that leaves things as it found them is right however often it runs.
std::optional<Problem> check_lifetimes(const Program& program);

}  // namespace copyscope
