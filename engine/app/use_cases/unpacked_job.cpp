#include "engine/app/use_cases/unpacked_job.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "profiling/formats/archive.h"

namespace copyscope {
namespace {

/// Hidden ones are left out.
std::vector<std::filesystem::path> inner_folders(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() && !name.starts_with('.')) found.push_back(entry.path());
  }
  return found;
}

}  // namespace

UnpackedJob::UnpackedJob(std::filesystem::path archive, const Task& task) : archive_(std::move(archive)) {
  const std::vector<Diagnostic> warnings = unpack_archive(archive_, folder_.path(), task);
  // macOS adds this folder to a zip archive, for its notes on the files.
  std::filesystem::remove_all(folder_.path() / "__MACOSX");
  std::vector<std::filesystem::path> inner{folder_.path()};
  while (traces_.files.empty() && inner.size() == 1) {
    traces_ = traces_in(inner.front());
    inner = inner_folders(inner.front());
  }
  if (!traces_.files.empty()) {
    traces_.remarks.insert(traces_.remarks.begin(), warnings.begin(), warnings.end());
    return;
  }
  // The files of Excel and LibreOffice are zip archives with these in them.
  if (std::filesystem::exists(folder_.path() / "xl") ||
      std::filesystem::exists(folder_.path() / "content.xml"))
    throw bad_input(
        fmt::format("{} is a spreadsheet's own file, which Copyscope does not read. Open the CSV "
                    "file that the profiler wrote, or save the sheet as CSV.",
                    archive_.string()));
  if (inner.size() > 1)
    throw bad_input(
        fmt::format("{} is an archive of {} folders, with no traces beside them. Unpack it, and name "
                    "the folders that are of one job.",
                    archive_.string(), inner.size()));
  throw bad_input(fmt::format("{} is an archive, and has no traces in it.{}", archive_.string(),
                              warnings.empty() ? "" : ' ' + warnings.front().message));
}

std::string UnpackedJob::in_users_terms(const std::string& message) const {
  return boost::replace_all_copy(message, folder_.path().string(), archive_.string());
}

}  // namespace copyscope
