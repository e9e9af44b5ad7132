// The use case of opening other tools' traces, and the spools of a recording.
#pragma once

#include <filesystem>

#include "engine/session/session.h"

namespace copyscope {

enum class FileKind { Session, NsightExport, NsightReport, ChromeTrace, Spool, Other };

/// By its first bytes. Throws an Error if it cannot be read.
FileKind kind_of_file(const std::filesystem::path& file);

/// The traces in a folder, in the order of their names.
std::vector<std::filesystem::path> traces_in(const std::filesystem::path& folder);

/// All on one timeline, as one run. Throws an Error that says what is wrong with a file, or that there is no
/// GPU work.
Sweep import_traces(const std::vector<std::filesystem::path>& files, const Task& task = {});

/// A recording is a run whatever became of it: with no GPU work, it has no timeline and says why. `time` is
/// then how long the program ran.
Sweep import_recording(const std::filesystem::path& folder, const std::string& name, Nanoseconds time,
                       const std::string& why_empty, const Task& task = {});

}  // namespace copyscope
