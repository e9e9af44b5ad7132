// What an experiment has the CPU do.
#pragma once

#include <cstddef>

#include "engine/experiment/format/plan.h"

namespace copyscope {

/// The kernel's own arithmetic, round by round, on one core.
void multiply_add_on_host(std::byte* buffer, Words words, std::int64_t rounds);

void spin_on_host(Nanoseconds duration);

}  // namespace copyscope
