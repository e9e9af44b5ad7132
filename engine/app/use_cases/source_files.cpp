#include "engine/app/use_cases/source_files.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "profiling/base/error.h"
#include "profiling/base/files.h"

namespace copyscope {
namespace {

bool is_named_like_source(const std::filesystem::path& file) {
  constexpr std::array endings{".cu", ".cuh", ".cuf", ".c",   ".cc",  ".cpp", ".cxx", ".c++",
                               ".h",  ".hh",  ".hpp", ".hxx", ".inl", ".hip", ".py",  ".pyx",
                               ".f",  ".f90", ".f95", ".f03", ".f08", ".rs",  ".jl",  ".go"};
  return std::ranges::count(endings, file_ending(file)) > 0;
}

}  // namespace

std::optional<SourceLine> source_line_of(std::string_view site) {
  const std::size_t colon = site.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  SourceLine found{std::string(site.substr(0, colon))};
  std::from_chars(site.data() + colon + 1, site.data() + site.size(), found.line);
  const bool is_sound =
      found.line > 0 && found.file.find('/') == std::string::npos && is_named_like_source(found.file);
  return is_sound ? std::optional(found) : std::nullopt;
}

std::vector<FileCosts> costs_by_line(const std::vector<CallSite>& sites) {
  std::map<std::string, FileCosts> by_name;
  for (const CallSite& site : sites) {
    const std::optional<SourceLine> where = source_line_of(site.site);
    if (!where) continue;
    FileCosts& file = by_name.try_emplace(where->file, FileCosts{where->file}).first->second;
    LineCost& line = file.lines[where->line];
    file.lost += site.lost;
    line = {line.lost + site.lost, line.calls + site.calls,
            line.longest == none ? site.longest : line.longest};
  }
  std::vector<FileCosts> files;
  files.reserve(by_name.size());
  for (auto& [name, file] : by_name) files.push_back(std::move(file));
  std::ranges::stable_sort(files, std::greater(), &FileCosts::lost);
  return files;
}

std::vector<std::filesystem::path> find_source_file(const std::string& name,
                                                    const std::vector<std::filesystem::path>& folders,
                                                    const Task& task) {
  namespace fs = std::filesystem;
  constexpr int deepest = 5;
  constexpr int most_entries = 50'000;
  std::vector<fs::path> found;
  for (const fs::path& folder : folders) {
    std::error_code error;
    if (fs::is_regular_file(folder / name, error)) return {folder / name};
    int entries = 0;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
         end;
         entry != end && ++entries <= most_entries; entry.increment(error)) {
      task.reach(0.0);
      const std::string own = entry->path().filename();
      if (own.starts_with('.') || entry.depth() >= deepest) entry.disable_recursion_pending();
      if (own == name && entry->is_regular_file(error)) found.push_back(entry->path());
    }
    if (!found.empty()) break;
  }
  std::ranges::sort(found);
  return found;
}

std::string read_source_file(const std::filesystem::path& file) {
  constexpr Bytes largest = 4 * mebibyte;
  std::error_code ignored;
  // A link may give any file the name of source code.
  const bool is_source = is_named_like_source(std::filesystem::canonical(file, ignored)) &&
                         std::filesystem::is_regular_file(file, ignored);
  std::string text = is_source ? read_file(file, largest) : "";
  if (!is_source || text.find('\0') != std::string::npos)
    throw bad_input(file.filename().string() + " does not look like source code, so it is not shown.");
  return text;
}

}  // namespace copyscope
