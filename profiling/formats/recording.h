#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Reads the spools that a recorded program's processes left, up to their last whole blocks, and says what
/// went wrong with any of them. Returns how many of them started CUDA.
int read_recording(const std::vector<std::filesystem::path>& spools, Import& import, const Task& task = {});

}  // namespace copyscope
