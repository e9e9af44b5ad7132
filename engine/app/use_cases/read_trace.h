// One trace file of any format that we read, known by its content.
#pragma once

#include <filesystem>

#include "profiling/formats/imported.h"

namespace copyscope {

/// Throws an Error that says what is wrong with the file, or what it is if it is no trace.
FileNotes read_one_trace(const std::filesystem::path& file, Import& import, const Task& task);

}  // namespace copyscope
