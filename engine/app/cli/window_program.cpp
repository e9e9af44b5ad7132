#include "engine/app/cli/window_program.h"

#include <cstring>

#include <fmt/core.h>
#include <unistd.h>

#include "profiling/base/error.h"
#include "profiling/base/files.h"

namespace copyscope {

void become_window_program(std::vector<std::string> arguments, const std::vector<std::string>& files) {
  arguments.emplace_back("--");
  arguments.insert(arguments.end(), files.begin(), files.end());
  std::string program = sibling_program("copyscope-gui");
  if (!std::filesystem::exists(program)) {
    throw run_failed(fmt::format(
        "The window and pictures need copyscope-gui, which is missing from {}. It is built only where Qt 6, "
        "QCustomPlot and the font Inter are installed. The portable archive has it, and needs none of them.",
        sibling_program("").parent_path().string()));
  }
  std::vector<char*> pointers{program.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  throw run_failed(fmt::format("The window and pictures need {}, which could not be started: {}.", program,
                               std::strerror(errno)));
}

}  // namespace copyscope
