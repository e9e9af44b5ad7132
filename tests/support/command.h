// The real program, as a script would call it.
#pragma once

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "profiling/base/files.h"
#include "tests/support/support.h"

namespace copyscope {

class Command : public testing::Test {
 protected:
  /// Runs in the scratch folder and in a process group of its own, with no display. Returns the exit code.
  int copyscope(const std::string& arguments) {
    const std::string command =
        "cd '" + scratch.path().string() +
        "' && setsid -w env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM XDG_CACHE_HOME=\"$PWD\" " +
        gpus + ' ' + prefix + " '" + sibling_program("copyscope").string() + "' " + arguments +
        " >stdout 2>stderr";
    const int status = std::system(command.c_str());
    out = file_text(scratch / "stdout");
    err = file_text(scratch / "stderr");
    return WEXITSTATUS(status);
  }

  nlohmann::json runs() const { return nlohmann::json::parse(out).at("runs"); }

  Scratch scratch;
  std::string gpus = "CUDA_VISIBLE_DEVICES=";
  std::string prefix;
  std::string out;
  std::string err;
};

}  // namespace copyscope
