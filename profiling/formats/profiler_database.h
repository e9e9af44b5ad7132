#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Reads an SQLite export of Nsight Systems or a database of nvprof, which it tells apart by their tables. A
/// file that is cut short is read as far as it goes. Throws an Error if the file is damaged, or is another
/// kind of database.
FileNotes read_profiler_database(const std::filesystem::path& file, Import& import, const Task& task = {});

}  // namespace copyscope
