// What a file holds, told by its first bytes.
#pragma once

#include <filesystem>
#include <string>

namespace copyscope {

enum class FileKind {
  Session,
  ProfilerDatabase,  ///< Any SQLite file but a session. Those of Nsight Systems and nvprof are read.
  NsightReport,
  VisualProfilerSession,
  ChromeTrace,
  TraceTable,  ///< A timeline that nvprof or `nsys stats` printed as CSV.
  Archive,
  Spool,
  Unread,  ///< A profiler's format that we know and do not read.
  Other,
};

/// Throws an Error if the file cannot be read.
FileKind kind_of_file(const std::filesystem::path& file);

/// For a file in a format that we know and do not read: a message that names the format, and says what to do.
/// Empty for any other. `start` is its first bytes.
std::string unread_format(const std::filesystem::path& file, std::string_view start);

/// Whether these first bytes are those of a Chrome trace that Copyscope exported.
bool is_our_chrome_trace(std::string_view start);

}  // namespace copyscope
