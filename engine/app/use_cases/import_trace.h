// The use case of opening other tools' traces, and the spools of a recording.
#pragma once

#include <filesystem>

#include "engine/app/session/session.h"

namespace copyscope {

/// `record -o FOLDER` names a session rank-N if the launcher gave it a rank, and otherwise node.
constexpr const char* rank_file_stem = "rank-";
constexpr const char* node_file_stem = "node";

struct FolderContents {
  std::vector<std::filesystem::path> files{};  ///< In the order of their names.
  std::vector<Diagnostic> remarks{};           ///< On what was passed over.
  bool are_in_inner_folders = false;
};

/// In the order of their names. Hidden ones are left out.
std::vector<std::filesystem::path> inner_folders(const std::filesystem::path& folder);

/// The files in a folder that are traces or were meant to be. If there are none, the sessions of its ranks.
FolderContents traces_in(const std::filesystem::path& folder);

/// The same or, if it has none, those of the folders in it, as a job of several nodes often has one for each.
FolderContents traces_of_job(const std::filesystem::path& folder);

/// All on one timeline, as one run. Of several files, one that cannot be read is left out, and named in a
/// warning. Throws an Error that says what is wrong if none can be read, or if there is no GPU work.
Sweep import_traces(const std::vector<std::filesystem::path>& files, const Task& task = {});

/// A recording is a run whatever became of it: with no GPU work, it has no timeline and says why. `time` is
/// then how long the program ran.
Sweep import_recording(const std::filesystem::path& folder, const std::string& name, Nanoseconds time,
                       const std::string& why_empty, const Task& task = {});

}  // namespace copyscope
