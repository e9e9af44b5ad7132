#include <cstdlib>
#include <cstring>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/app/cli/commands.h"
#include "engine/app/use_cases/boost_variables.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {

int boost_command(const std::vector<std::string>& command) {
  if (command.empty()) throw bad_input("Name a program: copyscope boost -- PROGRAM ARGS");
  for (const auto& [name, value] : boost_variables()) setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> words = command;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  // No process of ours stays behind, so the input, output, signals and exit code are the program's own.
  restore_inherited_signals();
  execvp(pointers.front(), pointers.data());

  const int error = errno;
  const std::string& program = command.front();
  std::error_code ignored;
  const bool is_here = error == ENOENT && program.find('/') == std::string::npos &&
                       std::filesystem::is_regular_file(program, ignored);
  throw bad_input(fmt::format("{} could not be started: {}.{}", in_quotes(program), std::strerror(error),
                              is_here ? " For a program in this folder, write ./" + program : ""));
}

}  // namespace copyscope
