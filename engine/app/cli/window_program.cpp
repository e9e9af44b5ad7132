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
  std::vector<char*> pointers{program.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  throw run_failed(fmt::format("The window and pictures need {}, which could not be started: {}.", program,
                               std::strerror(errno)));
}

}  // namespace copyscope
