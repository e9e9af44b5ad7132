// From a call site to the user's own source. A session holds only a file's name, so the file has to be found.
#pragma once

#include <filesystem>
#include <map>

#include "profiling/analysis/call_sites.h"

namespace copyscope {

struct SourceLine {
  std::string file;
  int line = 0;  ///< From 1.
};
/// Of a site such as "solver.cu:41 in step". Nothing unless it names a line of a file that is named like
/// source code and has no folder, as a session from someone else must not have any other file shown.
std::optional<SourceLine> source_line_of(std::string_view site);

/// The calls of one line together.
struct LineCost {
  Nanoseconds lost = 0;
  std::int64_t calls = 0;
  EventId longest = none;  ///< Of the kind of call that lost most.
};
struct FileCosts {
  std::string file;
  Nanoseconds lost = 0;
  std::map<int, LineCost> lines{};
};
/// `sites` are as rank_call_sites gives them. The file with the most time lost comes first.
std::vector<FileCosts> costs_by_line(const std::vector<CallSite>& sites);

/// The files of this name under the first of the folders that has any. It looks a few levels deep, at a
/// bounded number of entries, and in no hidden folder.
std::vector<std::filesystem::path> find_source_file(const std::string& name,
                                                    const std::vector<std::filesystem::path>& folders,
                                                    const Task& task = {});

/// Throws an Error if it is not named like source code, is not text, or is too large.
std::string read_source_file(const std::filesystem::path& file);

}  // namespace copyscope
