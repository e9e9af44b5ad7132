// Reading and replacing whole files. Failures are Errors that name the file and the system's reason.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "profiling/base/units.h"

namespace copyscope {

/// The first `most` bytes of a file, or all of a shorter one.
std::string read_file_start(const std::filesystem::path& path, Bytes most);

/// A whole file. One of more than `limit` bytes is refused without being read to its end.
std::string read_file(const std::filesystem::path& path, Bytes limit);

/// Has `write` fill a temporary file beside `path`, then renames that over `path`. Whatever fails, and
/// whenever, `path` is either the old file or the whole new one.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);

/// replace_file, for text that is written to a stream.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Throws now if `path` plainly could not be written later, so that no long run ends in that error.
void require_writable(const std::filesystem::path& path);

/// A new folder that only this user can read, removed with all that it holds.
class TemporaryFolder {
 public:
  /// Its name starts with `prefix`. By default it is among the system's temporary files.
  explicit TemporaryFolder(const std::string& prefix = std::filesystem::temp_directory_path() / "copyscope-");
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

/// The ending in lower case, with its dot.
std::string file_ending(const std::filesystem::path& path);

/// Where a program that is installed beside this one would be.
std::filesystem::path sibling_program(std::string_view name);

}  // namespace copyscope
