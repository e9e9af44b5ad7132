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

/// What each folder may include, besides itself. A name that ends in "/" stands for every folder under it.
const std::map<std::string, std::vector<std::string>>& allowed_includes() {
  const std::string base = "profiling/base";
  const std::string trace = "profiling/trace";
  const std::string structure = "profiling/structure";
  const std::string analysis = "profiling/analysis";
  const std::string spool = "profiling/spool";
  const std::string formats = "profiling/formats";
  const std::string format = "engine/experiment/format";
  const std::string verify = "engine/experiment/verify";
  const std::string protocol = "engine/experiment/protocol";
  const std::string model = "engine/prediction/model";
  const std::string replay = "engine/prediction/replay";
  const std::string edits = "engine/prediction/edits";
  const std::string rules = "engine/prediction/rules";
  const std::string advice = "engine/prediction/advice";
  const std::string session = "engine/app/session";
  const std::string report = "engine/app/report";
  const std::string process = "engine/app/process";
  const std::string use_cases = "engine/app/use_cases";
  const std::string code = "engine/experiment/code";
  // The window may use these, and those of its own folders that are named for it.
  const auto window = [&](std::vector<std::string> own) {
    own.insert(own.end(), {base, trace, structure, analysis, formats, format, verify, code, protocol, model,
                           advice, session, report, process, use_cases});
    return own;
  };
  static const std::map<std::string, std::vector<std::string>> allowed{
      {base, {}},
      {trace, {base}},
      {structure, {base, trace}},
      {analysis, {base, trace, structure}},
      {spool, {base, trace}},
      {formats, {base, trace, structure, analysis, spool}},
      {"profiling/cupti", {base, trace, spool}},
      {"profiling/inject", {base, trace, spool, "profiling/cupti"}},
      {format, {base, trace}},
      {code, {base, trace, format}},
      {verify, {base, trace, format}},
      {protocol, {base, trace}},
      {"engine/experiment/worker",
       {base, trace, spool, "profiling/cupti", format, verify, protocol, "engine/staging"}},
      {model, {base, trace, structure, analysis, format, verify, protocol}},
      {replay, {base, trace, structure, model}},
      {edits, {base, trace, structure, model, replay}},
      {rules, {base, trace, structure, model, replay, edits}},
      {advice, {base, trace, structure, analysis, format, "engine/prediction/"}},
      {session, {base, trace, structure, analysis, formats, format, verify, protocol, model}},
      {"engine/staging", {base}},
      {"engine/boost", {base, "engine/staging"}},
      {report, {base, trace, structure, analysis, formats, format, protocol, "engine/prediction/", session}},
      {process, {base, trace, spool, protocol}},
      {use_cases,
       {base, trace, structure, analysis, spool, formats, "profiling/inject", format, code, verify, protocol,
        model, replay, advice, session, report, process, "engine/boost", "engine/staging"}},
      {"engine/app/cli",
       {base, trace, structure, analysis, formats, format, code, verify, protocol, model, advice, session,
        report, process, use_cases}},
      {"gui/theme", window({})},
      {"gui/state", window({})},
      {"gui/composer", window({"gui/theme", "gui/state"})},
      {"gui/timeline", window({"gui/theme", "gui/state"})},
      {"gui/ranks", window({"gui/theme", "gui/state", "gui/timeline"})},
      {"gui/charts", window({"gui/theme", "gui/state"})},
      {"gui/panels", window({"gui/theme", "gui/state"})},
      {"gui/export", window({"gui/theme", "gui/state", "gui/timeline", "gui/ranks", "gui/charts"})},
      {"gui/app", window({"gui/"})}};
  return allowed;
}

TEST(Layering, AFolderIncludesOnlyWhatIsListedForIt) {
  int checked = 0;
  for (const Include& include : product_includes()) {
    const auto own = allowed_includes().find(include.folder);
    ASSERT_NE(own, allowed_includes().end()) << include.folder << " is not listed";
    const std::string target = std::filesystem::path(include.header).parent_path();
    EXPECT_FALSE(target.starts_with("tests") || target.starts_with("..")) << include.file;
    if (target == include.folder || !allowed_includes().contains(target)) continue;
    EXPECT_TRUE(std::ranges::any_of(own->second,
                                    [&](const std::string& allowed) {
                                      return allowed.ends_with('/') ? target.starts_with(allowed)
                                                                    : target == allowed;
                                    }))
        << include.file << " includes " << include.header;
    ++checked;
  }
  EXPECT_GT(checked, 100);
}

TEST(Layering, QtCudaAndCuptiStayInTheirFolders) {
  const std::multimap<std::string, std::string> homes{
      {"Q", "gui/"},
      {"qcustomplot", "gui/"},
      {"cuda", "engine/experiment/worker"},
      {"cuda", "profiling/inject"},
      {"cuda.h", "engine/boost"},
      {"cudaTypedefs.h", "engine/boost"},
      {"cupti", "profiling/cupti"},
      {"engine/experiment/worker/", "engine/experiment/worker"},
      {"profiling/cupti/recorder", "engine/experiment/worker"},
      {"profiling/cupti/", "profiling/cupti"},
      {"engine/app/cli/", "engine/app/cli"},
      {"profiling/cupti/", "profiling/inject"},
      {"sqlite3", "profiling/formats"},
      {"archive", "profiling/formats"},
      {"yaml-cpp/", "engine/experiment/format"}};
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
