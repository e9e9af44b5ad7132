// Holds the includes to the architecture in docs/architecture.md.
#include <fstream>
#include <map>
#include <set>

#include "tests/support/support.h"

namespace copyscope {
namespace {

struct Include {
  std::string file;
  std::string folder;
  std::string header;
};

std::vector<Include> product_includes() {
  std::vector<Include> includes;
  for (const char* top : {"profiling", "engine", "gui"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(source_file(top))) {
      const std::filesystem::path file = entry.path().lexically_relative(source_file(""));
      std::ifstream source(entry.path());
      for (std::string line; entry.is_regular_file() && std::getline(source, line);) {
        if (line.starts_with("#include "))
          includes.push_back({file, file.parent_path(), line.substr(10, line.find_last_of("\">") - 10)});
      }
    }
  }
  return includes;
}

TEST(Layering, AFolderIncludesOnlyFoldersBelowIt) {
  const std::vector<std::string> upwards{
      "profiling/base",  "profiling/trace",  "profiling/analysis", "profiling/spool", "profiling/formats",
      "profiling/cupti", "profiling/inject", "engine/experiment",  "engine/code",     "engine/verify",
      "engine/protocol", "engine/process",   "engine/cuda",        "engine/model",    "engine/advice",
      "engine/session",  "engine/report",    "engine/run",         "engine/cli",      "gui/theme",
      "gui/state",       "gui/composer",     "gui/timeline",       "gui/charts",      "gui/panels",
      "gui/export",      "gui/app"};
  const auto level = [&](const std::string& folder) {
    return std::ranges::find(upwards, folder) - upwards.begin();
  };
  int checked = 0;
  for (const Include& include : product_includes()) {
    ASSERT_LT(level(include.folder), std::ssize(upwards)) << include.folder << " has no place in the layers";
    const std::string target = std::filesystem::path(include.header).parent_path();
    EXPECT_FALSE(target.starts_with("tests") || target.starts_with("..")) << include.file;
    if (level(target) == std::ssize(upwards)) continue;
    EXPECT_LE(level(target), level(include.folder)) << include.file << " includes " << include.header;
    ++checked;
  }
  EXPECT_GT(checked, 100);
}

TEST(Layering, QtCudaAndCuptiStayInTheirFolders) {
  const std::multimap<std::string, std::string> homes{{"Q", "gui/"},
                                                      {"qcustomplot", "gui/"},
                                                      {"cuda", "engine/cuda"},
                                                      {"cupti", "profiling/cupti"},
                                                      {"engine/cuda/", "engine/cuda"},
                                                      {"profiling/cupti/recorder", "engine/cuda"},
                                                      {"profiling/cupti/", "profiling/cupti"},
                                                      {"engine/cli/", "engine/cli"},
                                                      {"profiling/cupti/", "profiling/inject"},
                                                      {"sqlite3", "profiling/formats"},
                                                      {"yaml-cpp/", "engine/experiment"}};
  for (const Include& include : product_includes()) {
    bool restricted = false;
    bool at_home = false;
    for (const auto& [prefix, home] : homes) {
      restricted = restricted || include.header.starts_with(prefix);
      at_home = at_home || (include.header.starts_with(prefix) && include.folder.starts_with(home));
    }
    EXPECT_EQ(restricted, at_home) << include.file << " includes " << include.header;
  }
}

}  // namespace
}  // namespace copyscope
