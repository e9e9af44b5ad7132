#include "engine/app/process/portable_archive.h"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/utsname.h>

#include "engine/app/process/child_process.h"
#include "profiling/base/error.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

/// Packs only the programs and their licences, as the folder may be one like ~/.local that holds much else.
std::string pack_unpacked_archive(const std::filesystem::path& folder, const std::stop_token& stop) {
  const std::string tar = find_program("tar");
  if (tar.empty()) throw run_failed("Copying Copyscope needs tar, which is not on this machine's PATH.");
  ChildProcess packer(
      {tar, "-czf", "-", "-C", folder, "./bin/copyscope", "./lib/copyscope", "./share/doc/copyscope"});
  std::string bytes;
  while (const std::optional<std::string> more = packer.read(std::chrono::milliseconds(50))) {
    if (stop.stop_requested()) throw Stopped();
    bytes += *more;
  }
  if (const std::string how = packer.finish(); !how.starts_with("ended with code 0"))
    throw run_failed(fmt::format("{} could not be packed: tar {}", folder.string(), how));
  return bytes;
}

}  // namespace

std::optional<std::filesystem::path> find_portable_archive(const std::string& processor) {
  if (const char* named = std::getenv("COPYSCOPE_ARCHIVE"); named != nullptr && *named != '\0') {
    if (std::error_code ignored; std::filesystem::is_regular_file(named, ignored)) return named;
    throw bad_input(fmt::format("COPYSCOPE_ARCHIVE names {}, which is not a file.", in_quotes(named)));
  }
  // The programs are in TREE/lib/copyscope once installed, and in BUILD/bin before.
  const std::filesystem::path above = sibling_program("copyscope").parent_path().parent_path();
  utsname here{};
  uname(&here);
  // Of all the ways to install Copyscope, only the portable archive has this file.
  if (std::filesystem::exists(sibling_program("qt.conf")) && processor == here.machine)
    return above.parent_path();
  std::filesystem::path built = above / fmt::format("copyscope-{}-linux-{}.tar.gz", version(), processor);
  if (std::error_code ignored; built.parent_path() == above && is_regular_file(built, ignored)) return built;
  return std::nullopt;
}

std::string read_portable_archive(const std::filesystem::path& path, const std::stop_token& stop) {
  constexpr Bytes largest = Bytes{1} << 30U;  // About twenty times the size of a real one.
  std::string bytes = is_directory(path) ? pack_unpacked_archive(path, stop) : read_file(path, largest);
  if (bytes.empty()) throw bad_input(fmt::format("The archive {} is empty.", path.string()));
  return bytes;
}

}  // namespace copyscope
