#include "profiling/spool/spool_file.h"

#include <cerrno>
#include <charconv>
#include <cstdio>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiling/spool/writer.h"

namespace copyscope {
namespace {

constexpr std::string_view loss_mark = ".lost-";
constexpr const char* spool_ending = ".spool";

struct KeptErrno {
  int value = errno;
  ~KeptErrno() { errno = value; }
};

}  // namespace

SpoolFile::SpoolFile(const std::string& stem) : stem_(stem) {
  const KeptErrno kept;
  // Unlike open, mknod needs no free descriptor.
  for (int number = 2;
       mknod((stem_ + spool_ending).c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0) != 0 && errno == EEXIST;
       ++number)
    stem_ = stem + '-' + std::to_string(number);
  path_ = stem_ + spool_ending;
}

std::size_t SpoolFile::append(std::string_view bytes) const {
  const KeptErrno kept;
  // The file is open only for a moment, as a program may close any descriptor and reuse its number.
  const int descriptor = open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return 0;
  const std::size_t written = write_all(descriptor, bytes);
  close(descriptor);
  return written;
}

void SpoolFile::note_loss(std::int64_t records) {
  const KeptErrno kept;
  const std::string path =
      stem_ + (records > 0 ? std::string(loss_mark) + std::to_string(records) : "") + spool_ending;
  if (std::rename(path_.c_str(), path.c_str()) == 0) path_ = path;
}

std::int64_t SpoolFile::loss_in(std::string_view file_name) {
  const std::size_t mark = file_name.rfind(loss_mark);
  std::uint32_t records = 0;
  if (mark != std::string_view::npos)
    std::from_chars(file_name.begin() + mark + loss_mark.size(), file_name.end(), records);
  return records;
}

}  // namespace copyscope
