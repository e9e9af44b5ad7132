#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Reads an SQLite export of Nsight Systems. Any table may be missing, and columns are found by name. A file
/// that is cut short is read as far as it goes. Throws an Error if the file is damaged, or is another kind of
/// database.
FileNotes read_nsight_export(const std::filesystem::path& file, Import& import, const Task& task = {});

}  // namespace copyscope
