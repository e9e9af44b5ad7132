// The session that NVIDIA's Visual Profiler saves. It is XML, in which each <pdm> element under <timelinepdm>
// is the nvprof database of one process: gzipped, written in base64, and cut into <split> elements.
#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

/// Whether a file's first bytes are those of such a session.
bool is_visual_profiler_session(std::string_view start);

/// One that is cut short is read as far as it goes. Throws an Error if it is damaged, or has no timeline.
FileNotes read_visual_profiler_session(const std::filesystem::path& file, Import& import,
                                       const Task& task = {});

}  // namespace copyscope
