// The timelines that `nvprof --print-gpu-trace --csv` and `nsys stats --report cuda_gpu_trace --format csv`
// print. A file may hold several tables, with the tool's messages and the program's own output between them.
#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Whether a file's first bytes have the headings of such a table.
bool has_trace_table(std::string_view start);

/// Throws an Error that names the line, if a row cannot be read or could be read in two ways.
FileNotes read_trace_table(const std::filesystem::path& file, Import& import, const Task& task = {});

}  // namespace copyscope
