#include "profiling/base/files.h"

#include <cerrno>
#include <fstream>
#include <random>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "profiling/base/error.h"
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

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  require_writable(path);
  const fs::path real = real_path(path);
  const fs::path temporary =
      real.parent_path() / fmt::format(".copyscope-{:08x}.tmp", std::random_device()());
  std::error_code ignored;
  try {
    write(temporary);
    if (fs::exists(real)) fs::permissions(temporary, fs::status(real).permissions(), ignored);
    flush_to_disk(temporary);
    fs::rename(temporary, real);
  } catch (const std::exception& error) {
    fs::remove(temporary, ignored);
    throw cannot_write(path, error.what());
  }
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  replace_file(path, [&](const fs::path& temporary) {
    std::ofstream file(temporary, std::ios::binary);
    write(file);
    file.close();
    if (!file) throw bad_input(system_reason());
  });
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_file(path, [&](std::ostream& file) { file << bytes; });
}

TemporaryFolder::TemporaryFolder(const std::string& prefix) {
  std::string name = prefix + "XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw run_failed(fmt::format("The folder {} cannot be made: {}.", name, std::strerror(errno)));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  if (std::error_code ignored; !kept_) std::filesystem::remove_all(path_, ignored);
}

std::string file_ending(const fs::path& path) {
  return lower(path.extension().string());
}

fs::path sibling_program(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

}  // namespace copyscope
