#include <cstdlib>

#include "engine/cli/commands.h"
#include "engine/cli/window_program.h"
#include "engine/run/open.h"

namespace copyscope {

int open_command(const std::string& file) {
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
  if (file.empty()) become_window_program({});
  // A file that cannot be opened is reported here, where it was named.
  open_file(file);
  become_window_program({"--", file});
}

}  // namespace copyscope
