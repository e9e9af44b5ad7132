// Starting a program of the user's, to record it, boost it or try a fix on it. No shell is involved.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <sys/types.h>

namespace copyscope {

/// Environment variables that are added to ours, or replace them.
using Variables = std::map<std::string, std::string>;

struct UserProgram {
  std::vector<std::string> command{};
  Variables variables{};
  std::string directory{};  ///< By default ours.
  /// If this is given, the program's output goes there and it gets no input. It then has a session of its
  /// own, so that a signal can reach all its processes. Otherwise it has our terminal.
  std::string log{};
  std::string error_log{};  ///< With `log`, keeps its stderr apart.
};

/// Does with a leading ~ what a shell would, for words that no shell has read.
void expand_home(std::vector<std::string>& command, std::string& directory);

/// Throws an Error if it cannot be started.
pid_t start_user_program(const UserProgram& program);

/// Replaces this process, so the input, output, signals and exit code are the program's own. Throws an Error.
[[noreturn]] void become_user_program(std::vector<std::string> command, const Variables& variables);

/// From what `waitpid` gave. As in a shell, a signal's number has 128 added.
int exit_code_of(int status);

}  // namespace copyscope
