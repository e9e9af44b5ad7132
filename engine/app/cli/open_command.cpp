#include <cstdlib>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/window_program.h"
#include "engine/app/use_cases/file_kinds.h"
#include "engine/app/use_cases/open.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

bool is_quick_to_open(const std::string& file) {
  // Reading a pipe here would leave nothing in it for the window.
  if (std::error_code ignored;
      std::filesystem::is_directory(file, ignored) || std::filesystem::is_fifo(file, ignored))
    return false;
  const FileKind kind = kind_of_file(file);
  return kind == FileKind::Session || kind == FileKind::Unread || kind == FileKind::Other;
}

}  // namespace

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
  // A mistake is reported here, where the file was named, unless finding it takes long. Traces and the files
  // of a job are read only once, by the window.
  if (files.size() == 1 && is_quick_to_open(files.front())) open_file_at_terminal(files);
  for (const std::string& file : files) {
    if (files.size() > 1 && !std::filesystem::exists(file))
      throw bad_input(fmt::format("There is no file {}.", in_quotes(file)));
  }
  become_window_program({}, files);
}

}  // namespace copyscope
