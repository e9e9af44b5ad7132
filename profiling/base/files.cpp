#include "profiling/base/files.h"

#include <cerrno>
#include <fstream>
#include <random>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiling/base/error.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

namespace fs = std::filesystem;

std::string system_reason(int code = errno) {
  return std::generic_category().message(code);
}

Error cannot_write(const fs::path& path, std::string_view reason) {
  return bad_input(fmt::format("Cannot write {}: {}.", path.string(), reason));
}

void flush_to_disk(const fs::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int code = file < 0 || ::fsync(file) != 0 ? errno : 0;
  if (file >= 0) ::close(file);
  if (code != 0) throw bad_input(system_reason(code));
}

/// Saving through a link must change the file that it points to, and keep the link.
fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw cannot_write(path, error.message());
  return real;
}

}  // namespace

std::string read_file_start(const fs::path& path, Bytes most) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(static_cast<std::size_t>(most), '\0');
  file.read(bytes.data(), most);
  if (!file.is_open() || file.bad())
    throw bad_input(fmt::format("Cannot read {}: {}.", path.string(), system_reason()));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

std::string read_file(const fs::path& path, Bytes limit) {
  std::string bytes = read_file_start(path, limit + 1);
  if (std::ssize(bytes) > limit) {
    throw bad_input(
        fmt::format("{} is larger than the limit of {} for such a file.", path.string(), format_size(limit)));
  }
  return bytes;
}

std::optional<std::int64_t> read_system_number(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

void require_writable(const fs::path& path) {
  const fs::path real = real_path(path);
  std::error_code ignored;
  if (fs::exists(real, ignored)) {
    if (!fs::is_regular_file(real, ignored))
      throw cannot_write(path, "it is a folder or a device, not a file");
    if (::access(real.c_str(), W_OK) != 0) throw cannot_write(path, system_reason());
  }
  if (!fs::is_directory(real.parent_path(), ignored)) throw cannot_write(path, "its folder does not exist");
  if (::access(real.parent_path().c_str(), W_OK) != 0) throw cannot_write(path, system_reason());
}

FileFiller text_filler(std::function<void(std::ostream&)> write) {
  return [write = std::move(write)](const fs::path& path) {
    std::ofstream file(path, std::ios::binary);
    write(file);
    file.close();
    if (!file) throw bad_input(system_reason());
  };
}

FileFiller text_filler(std::string bytes) {
  return text_filler([bytes = std::move(bytes)](std::ostream& file) { file << bytes; });
}

PendingFile::PendingFile(const fs::path& target, const FileFiller& fill) {
  require_writable(target);
  const fs::path real = real_path(target);
  struct stat old{};
  const bool replaces = ::stat(real.c_str(), &old) == 0;
  path_ = create_temporary([&] {
    fs::path name = real.parent_path() / fmt::format(".copyscope-{:08x}.tmp", std::random_device()());
    const int file = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (file < 0) throw cannot_write(target, system_reason());
    ::close(file);
    return name;
  });
  try {
    fill(path_);
    flush_to_disk(path_);
  } catch (const Stopped&) {
    remove();
    throw;
  } catch (const std::exception& error) {
    remove();
    throw cannot_write(target, error.what());
  }
  if (!replaces) return;
  // The old file's rights for its group are not given to another group.
  const bool same_group = ::chown(path_.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
  ::chmod(path_.c_str(), old.st_mode & (same_group ? 0777U : 0707U));
}

PendingFile::~PendingFile() {
  remove();
}

void PendingFile::remove() {
  ::unlink(path_.c_str());
  forget_temporary(path_);
}

void PendingFile::publish_as(const fs::path& name) {
  if (::rename(path_.c_str(), real_path(name).c_str()) != 0) throw cannot_write(name, system_reason());
}

FileLock::FileLock(const fs::path& path) : path_(real_path(path)) {
  // Whoever held the lock before may have renamed another file into place, and then that one must be locked.
  while (!still_names_the_locked_file()) {
    if (descriptor_ >= 0) ::close(descriptor_);
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    created_ = descriptor_ >= 0;
    if (!created_ && errno == EEXIST) descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw cannot_write(path, system_reason());
    // Some cluster file systems have no locks. Creating the file is atomic there too.
    ::flock(descriptor_, LOCK_EX);
  }
}

FileLock::~FileLock() {
  if (created_ && still_names_the_locked_file()) ::unlink(path_.c_str());
  ::close(descriptor_);
}

bool FileLock::still_names_the_locked_file() const {
  struct stat locked{};
  struct stat named{};
  return ::fstat(descriptor_, &locked) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         locked.st_ino == named.st_ino;
}

FileStamp stamp_of(const fs::path& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0 || file.st_size == 0) return {};
  return {file.st_ino, file.st_mtim.tv_sec * second + file.st_mtim.tv_nsec, file.st_size};
}

void replace_file(const fs::path& path, const FileFiller& fill) {
  PendingFile(path, fill).publish_as(path);
}

TemporaryFolder::TemporaryFolder(const std::string& prefix)
    : path_(create_temporary([&] {
        std::string name = prefix + "XXXXXX";
        if (mkdtemp(name.data()) == nullptr)
          throw run_failed(fmt::format("The folder {} cannot be made: {}.", name, system_reason()));
        return name;
      })) {}

void TemporaryFolder::keep() {
  kept_ = true;
  forget_temporary(path_);
}

TemporaryFolder::~TemporaryFolder() {
  if (std::error_code ignored; !kept_) std::filesystem::remove_all(path_, ignored);
  forget_temporary(path_);
}

std::string file_ending(const fs::path& path) {
  return lower(path.extension().string());
}

fs::path sibling_program(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

fs::path gpu_part(std::string_view name) {
  fs::path path = sibling_program(name);
  if (fs::exists(path)) return path;
  throw Error(Failure::DeviceUnavailable,
              COPYSCOPE_HAS_CUDA ? fmt::format("{} is missing from {}. Build or install Copyscope again",
                                               name, path.parent_path().string())
                                 : "this Copyscope was built without the CUDA Toolkit. Install the Toolkit "
                                   "12.4 or later with CUPTI, put its nvcc on the PATH, and build again");
}

}  // namespace copyscope
