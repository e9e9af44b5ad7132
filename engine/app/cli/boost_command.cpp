#include "engine/app/cli/commands.h"
#include "engine/app/process/user_program.h"
#include "engine/app/use_cases/boost_variables.h"
#include "profiling/base/error.h"

namespace copyscope {

int boost_command(const std::vector<std::string>& command) {
  if (command.empty()) throw bad_input("Name a program: copyscope boost -- PROGRAM ARGS");
  become_user_program(command, boost_variables());
}

}  // namespace copyscope
