// The portable archive that `--via` can copy to another machine.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

namespace copyscope {

/// The first that there is: the file that COPYSCOPE_ARCHIVE names, the unpacked archive that this program
/// runs from, or the one in this program's build folder. `processor` is as `uname -m` names it on the other
/// machine.
std::optional<std::filesystem::path> find_portable_archive(const std::string& processor);

/// What `find_portable_archive` gave, as the bytes of a .tar.gz file. Throws an Error or Stopped.
std::string read_portable_archive(const std::filesystem::path& path, const std::stop_token& stop);

}  // namespace copyscope
