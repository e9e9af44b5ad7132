#include "engine/cli/session_target.h"

#include <fmt/core.h>

#include "engine/run/import_trace.h"
#include "profiling/base/files.h"

namespace copyscope {

void require_session_target(const std::filesystem::path& output) {
  require_writable(output);
  if (const std::string ending = file_ending(output); ending == ".csv" || ending == ".png" ||
                                                      ending == ".svg" || ending == ".pdf" ||
                                                      ending == ".json" || ending == ".cu") {
    throw bad_input(fmt::format(
        "-o writes a session, so name a .copyscope file. For {}, use `copyscope export` on it.", ending));
  }
  if (std::filesystem::exists(output) && std::filesystem::file_size(output) > 0 &&
      kind_of_file(output) != FileKind::Session) {
    throw bad_input(fmt::format(
        "{} exists and is not a session, so it is left alone. Name a .copyscope file.", output.string()));
  }
}

}  // namespace copyscope
