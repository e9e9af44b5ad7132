// What the stand-in for CUDA must log for a Plan: the calls that the worker makes for it.
#pragma once

#include "engine/experiment/format/program.h"

namespace copyscope {

/// Objects have other names after their "#" than the stand-in gives them.
std::vector<std::string> plan_log(const Program& program);

}  // namespace copyscope
