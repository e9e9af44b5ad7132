#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Reads a Chrome trace of PyTorch, JAX or TensorFlow, or of ours, plain or gzipped. One that is cut short is
/// read up to its last whole event. Throws an Error if it is damaged, or of another kind.
FileNotes read_chrome_trace(const std::filesystem::path& file, Import& import, const Task& task = {});

}  // namespace copyscope
