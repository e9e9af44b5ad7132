#include <cstdlib>
#include <cstring>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/app/cli/commands.h"
#include "profiling/base/files.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// What the user has put in the list stays first.
void append_to_variable(const char* name, const std::string& entry) {
  const char* list = std::getenv(name);
  setenv(name, (list == nullptr || *list == '\0' ? entry : fmt::format("{}:{}", list, entry)).c_str(), 1);
}

void preload_boost_library() {
  std::filesystem::path library;
  try {
    library = gpu_part("libcopyscope-boost.so");
  } catch (const Error& error) {
    throw Error(error.failure(), fmt::format("Programs cannot be boosted: {}.", error.what()));
  }
  const std::string folder = library.parent_path();
  if (folder.find_first_of(":;") != std::string::npos) {
    throw run_failed(
        fmt::format("A library cannot be preloaded from {}, which has a colon or a semicolon in its name. "
                    "Move Copyscope.",
                    in_quotes(folder)));
  }
  // LD_PRELOAD is split at spaces, but LD_LIBRARY_PATH is not. The folder has no library but ours.
  if (folder.find(' ') != std::string::npos) {
    append_to_variable("LD_LIBRARY_PATH", folder);
    library = library.filename();
  }
  append_to_variable("LD_PRELOAD", library);
}

}  // namespace

int boost_command(const std::vector<std::string>& command) {
  if (command.empty()) throw bad_input("Name a program: copyscope boost -- PROGRAM ARGS");
  preload_boost_library();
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
