// Reading and replacing whole files. Failures are Errors that name the file and the system's reason.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "profiling/base/units.h"

namespace copyscope {

/// The first `most` bytes of a file, or all of a shorter one.
std::string read_file_start(const std::filesystem::path& path, Bytes most);

/// A whole file. One of more than `limit` bytes is refused without being read to its end.
std::string read_file(const std::filesystem::path& path, Bytes limit);

/// For the system's files of keys and numbers: the number after `key` or, with no key, the file's first word.
std::optional<std::int64_t> read_system_number(const std::filesystem::path& path, std::string_view key = {});

/// Fills the empty file at the path that it is given.
using FileFiller = std::function<void(const std::filesystem::path&)>;
FileFiller text_filler(std::function<void(std::ostream&)> write);
FileFiller text_filler(std::string bytes);

/// A file that is written whole under a hidden name, and then renamed into place. Whatever fails, and
/// whenever, its target is either the old file or the whole new one. It is never more readable than its
/// target.
class PendingFile {
 public:
  PendingFile(const std::filesystem::path& target, const FileFiller& fill);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// `name` is the target, or another name in its folder.
  void publish_as(const std::filesystem::path& name);

 private:
  void remove();

  std::filesystem::path path_;
};

/// Keeps other Copyscope processes from writing to a name. If there is no such file, an empty one claims the
/// name, and is removed again unless it has been replaced.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  /// Whether the name was free, and this lock has claimed it.
  bool claimed() const { return created_; }

 private:
  bool still_names_the_locked_file() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  bool created_ = false;
};

/// Tells one version of a file from another. A missing file and an empty one have the default stamp.
struct FileStamp {
  std::uint64_t inode = 0;
  Nanoseconds modified = 0;
  Bytes size = 0;

  bool operator==(const FileStamp&) const = default;
};
FileStamp stamp_of(const std::filesystem::path& path);

/// Replaces a file of the program's own, such as a cache. Files that users name go through `Destination`.
void replace_file(const std::filesystem::path& path, const FileFiller& fill);

/// Throws now if `path` plainly could not be written later, so that no long run ends in that error.
void require_writable(const std::filesystem::path& path);

/// A new folder that only this user can read, removed with all that it holds, also after Ctrl-C.
class TemporaryFolder {
 public:
  /// Its name starts with `prefix`. By default it is among the system's temporary files.
  explicit TemporaryFolder(const std::string& prefix = std::filesystem::temp_directory_path() / "copyscope-");
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  void keep();

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

/// The ending in lower case, with its dot.
std::string file_ending(const std::filesystem::path& path);

/// Where a program that is installed beside this one would be.
std::filesystem::path sibling_program(std::string_view name);

/// The path of the worker or the recorder. Throws an Error that says whether this build has no GPU parts, or
/// this part is missing. Its message can follow a colon.
std::filesystem::path gpu_part(std::string_view name);

}  // namespace copyscope
