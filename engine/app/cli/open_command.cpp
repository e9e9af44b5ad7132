#include <cstdlib>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/window_program.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/open.h"

namespace copyscope {

int open_command(const std::vector<std::string>& files) {
  const auto is_set = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0';
  };
  if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") && !is_set("QT_QPA_PLATFORM")) {
    throw bad_input(R"(There is no display, so the window cannot open. These commands need none:
  copyscope run overlap -o mine.copyscope      run a lesson, or an experiment file
  copyscope report mine.copyscope              print its results
  copyscope export mine.copyscope -o mine.png  draw its timeline and chart
  copyscope --help)");
  }
  // A file that cannot be opened is reported here, where it was named. A trace is too slow to read twice.
  const auto is_quick = [](const std::string& file) {
    const FileKind kind = kind_of_file(file);
    return !std::filesystem::is_directory(file) &&
           (kind == FileKind::Session || kind == FileKind::Unread || kind == FileKind::Other);
  };
  if (std::ranges::any_of(files, is_quick)) open_file(files);
  become_window_program({}, files);
}

}  // namespace copyscope
