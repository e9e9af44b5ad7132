#pragma once

#include "tests/support/command.h"

namespace copyscope {

class BoostShell : public Command {
 protected:
  /// In these commands, $BIN is the folder of our programs, and the library path leads to the stand-in
  /// driver. Returns the exit code.
  int shell(const std::string& commands) {
    return run_script("export BIN=" + shell_word(sibling_program("copyscope").parent_path().string()) +
                      R"( && export LD_LIBRARY_PATH="$BIN/../stand-ins/driver" && { )" + commands + "\n}");
  }
};

}  // namespace copyscope
