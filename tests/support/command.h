// The real program, as a script would call it.
#pragma once

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "tests/support/support.h"

namespace copyscope {

class Command : public testing::Test {
 protected:
  /// Runs in the scratch folder and in a process group of its own, with no display. Returns the exit code.
  int copyscope(const std::string& arguments) {
    return run_script(
        "setsid -w env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM XDG_CACHE_HOME=\"$PWD\" " + gpus +
        ' ' + prefix + ' ' + shell_word(sibling_program("copyscope").string()) + ' ' + arguments);
  }

  /// Runs a line of sh in the scratch folder. The output of its last command goes to `out` and `err`.
  int run_script(const std::string& line) {
    const int status = std::system(
        ("cd " + shell_word(scratch.path().string()) + " && " + line + " >stdout 2>stderr").c_str());
    out = text_of("stdout");
    err = text_of("stderr");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  /// Of a file in the scratch folder.
  std::string text_of(const std::string& name) const { return file_text(scratch / name); }
  nlohmann::json runs() const { return nlohmann::json::parse(out).at("runs"); }

  Scratch scratch;
  std::string gpus = "CUDA_VISIBLE_DEVICES=";
  std::string prefix;
  std::string out;
  std::string err;
};

}  // namespace copyscope
