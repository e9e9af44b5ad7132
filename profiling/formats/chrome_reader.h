#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Reads a Chrome trace of PyTorch's profiler or of ours, plain or gzipped. Throws an Error if it is cut
/// short, damaged, or of another kind.
void read_chrome_trace(const std::filesystem::path& file, Import& import, const Task& task = {});

}  // namespace copyscope
