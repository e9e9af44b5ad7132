#pragma once

#include "engine/experiment/format/program.h"

namespace copyscope {

/// Unrolls a program that is within the limits.
Plan expand(const Program& program);

}  // namespace copyscope
