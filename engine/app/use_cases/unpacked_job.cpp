#include "engine/app/use_cases/unpacked_job.h"

#include <algorithm>
#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "profiling/formats/archive.h"

namespace copyscope {
namespace {

/// Moves the files of the inner folders, at any depth, up into `folder`. A name that several folders have
/// gets its folder's name added, so node1/trace.json becomes trace-node1.json. Names are compared without
/// their endings, which keeps a report and its export alike. Returns false if a file cannot be given a free
/// name.
bool flatten(const std::filesystem::path& folder) {
  const auto stem_of = [](const std::string& name) { return name.substr(0, name.find('.')); };
  std::vector<std::filesystem::path> files;
  std::map<std::string, std::set<std::filesystem::path>> folders_with_stem;
  for (std::filesystem::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::filesystem::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry.depth() > 0 && !entry->is_directory()) {
      files.push_back(path);
      folders_with_stem[stem_of(path.filename())].insert(path.parent_path());
    }
  }
  for (const std::filesystem::path& file : files) {
    std::string name = file.filename();
    std::error_code error;
    if (const std::string stem = stem_of(name);
        folders_with_stem[stem].size() > 1 || std::filesystem::exists(folder / name, error)) {
      std::string label = '-' + file.parent_path().lexically_relative(folder).string();
      std::ranges::replace_if(label, [](char letter) { return letter == '/' || letter == '.'; }, '-');
      name.insert(stem.size(), label);
    }
    if (std::filesystem::exists(folder / name, error)) return false;
    std::filesystem::rename(file, folder / name, error);
    if (error) return false;
  }
  for (const std::filesystem::path& inner : inner_folders(folder)) std::filesystem::remove_all(inner);
  return true;
}

/// The files of Excel and LibreOffice are zip archives with these in them.
bool is_a_spreadsheet(const std::filesystem::path& unpacked) {
  return std::filesystem::exists(unpacked / "xl") || std::filesystem::exists(unpacked / "content.xml");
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
  if (traces_.files.empty() && is_a_spreadsheet(folder_.path()))
    throw bad_input(
        fmt::format("{} is a spreadsheet's own file, which Copyscope does not read. Open the CSV "
                    "file that the profiler wrote, or save the sheet as CSV.",
                    archive_.string()));
  // A job of several nodes often has a folder for each.
  if (traces_.files.empty() && inner.size() > 1) {
    const std::filesystem::path job = inner.front().parent_path();
    if (!flatten(job))
      throw bad_input(fmt::format(
          "{} is an archive of {} folders, whose files' names cannot be told apart. Unpack it, and "
          "name the folders that are of one job.",
          archive_.string(), inner.size()));
    traces_ = traces_in(job);
  }
  if (traces_.files.empty())
    throw bad_input(fmt::format("{} is an archive, and has no traces in it.{}", archive_.string(),
                                warnings.empty() ? "" : ' ' + warnings.front().message));
  traces_.remarks.insert(traces_.remarks.begin(), warnings.begin(), warnings.end());
}

std::string UnpackedJob::in_users_terms(const std::string& message) const {
  return boost::replace_all_copy(message, folder_.path().string(), archive_.string());
}

}  // namespace copyscope
