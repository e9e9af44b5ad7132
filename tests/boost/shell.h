#pragma once

#include <cstdlib>

#include <gmock/gmock.h>
#include <sys/wait.h>

#include "profiling/base/files.h"

namespace copyscope {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Runs shell commands in a folder of their own. In them, $BIN is the folder of our programs, and the library
/// path leads to the stand-in driver.
class BoostShell : public testing::Test {
 protected:
  /// Returns the exit code.
  int shell(const std::string& commands) {
    setenv("BIN", sibling_program("copyscope").parent_path().c_str(), 1);
    setenv("FOLDER", folder.path().c_str(), 1);
    const std::string script = R"(cd "$FOLDER" && export LD_LIBRARY_PATH="$BIN/../stand-ins/driver" && { )" +
                               commands + "\n} >stdout 2>stderr";
    const int status = std::system(script.c_str());
    out = text_of("stdout");
    err = text_of("stderr");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  std::string text_of(const std::string& name) const { return read_file(folder.path() / name, mebibyte); }

  TemporaryFolder folder;
  std::string out;
  std::string err;
};

}  // namespace copyscope
