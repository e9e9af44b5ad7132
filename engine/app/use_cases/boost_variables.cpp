#include "engine/app/use_cases/boost_variables.h"

#include <cstdlib>

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

std::map<std::string, std::string> boost_variables() {
  std::filesystem::path library;
  try {
    library = gpu_part("libcopyscope-boost.so");
  } catch (const Error& error) {
    throw Error(error.failure(), fmt::format("Fixes cannot be applied to a program: {}.", error.what()));
  }
  const std::string folder = library.parent_path();
  if (folder.find_first_of(":;") != std::string::npos) {
    throw run_failed(
        fmt::format("A library cannot be preloaded from {}, which has a colon or a semicolon in its name. "
                    "Move Copyscope.",
                    in_quotes(folder)));
  }
  std::map<std::string, std::string> variables;
  // What the user has put in a list stays first.
  const auto append = [&](const char* name, const std::string& entry) {
    const char* list = std::getenv(name);
    variables[name] = list == nullptr || *list == '\0' ? entry : fmt::format("{}:{}", list, entry);
  };
  // LD_PRELOAD is split at spaces, but LD_LIBRARY_PATH is not. The folder has no library but ours.
  if (folder.find(' ') != std::string::npos) {
    append("LD_LIBRARY_PATH", folder);
    library = library.filename();
  }
  append("LD_PRELOAD", library);
  return variables;
}

}  // namespace copyscope
