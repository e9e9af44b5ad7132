#include "profiling/formats/archive.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <fstream>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/formats/gzip_file.h"
#include "profiling/formats/unpacking_limit.h"

namespace copyscope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t archive_block = 64 * kibibyte;

/// libarchive gives names in the locale's encoding, and in the C locale drops those that are not ASCII.
class Utf8Locale {
 public:
  Utf8Locale() {
    static locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(utf8);
  }
  ~Utf8Locale() { uselocale(before_); }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t before_;
};

class OpenArchive {
 public:
  explicit OpenArchive(const fs::path& file) {
    archive_read_support_format_tar(get());
    archive_read_support_format_zip(get());
    archive_read_support_filter_bzip2(get());
    archive_read_support_filter_xz(get());
    archive_read_support_filter_zstd(get());
    // zlib undoes gzip, as libarchive would neither test the checksum nor give the last part of a cut file.
    if (read_file_start(file, 2) == "\x1F\x8B") gzip_.emplace(file);
    is_open_ = (gzip_ ? archive_read_open(get(), this, nullptr, read_gzip, nullptr)
                      : archive_read_open_filename(get(), file.c_str(), archive_block)) == ARCHIVE_OK;
  }
  OpenArchive(const OpenArchive&) = delete;
  OpenArchive& operator=(const OpenArchive&) = delete;
  ~OpenArchive() = default;

  archive* get() const { return archive_.get(); }
  /// Returns libarchive's status.
  int next(archive_entry*& entry) const {
    return is_open_ ? archive_read_next_header(get(), &entry) : ARCHIVE_FATAL;
  }
  Bytes position() const { return gzip_ ? gzip_->packed_position() : archive_filter_bytes(get(), -1); }

  /// Whether gzip's checksum, which follows the padding after the last entry, is there and right.
  bool ends_well() {
    if (!gzip_) return true;
    constexpr int most_blocks_of_padding = 16;
    for (int block = 0; block < most_blocks_of_padding; ++block) gzip_->read(buffer_);
    return gzip_->state() == GzipFile::State::Good;
  }

 private:
  static la_ssize_t read_gzip(archive* /*reader*/, void* self, const void** bytes) {
    auto& open = *static_cast<OpenArchive*>(self);
    *bytes = open.buffer_.data();
    const std::size_t size = open.gzip_->read(open.buffer_);
    if (size == 0 && open.gzip_->state() == GzipFile::State::Damaged) return ARCHIVE_FATAL;
    return static_cast<la_ssize_t>(size);
  }

  Utf8Locale locale_;
  std::string buffer_ = std::string(archive_block, '\0');
  std::optional<GzipFile> gzip_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
  bool is_open_ = false;
};

/// An entry's path below the folder, which for an absolute one starts after its root. Empty if it climbs with
/// "..", or is deeper than any job's folders are.
fs::path path_within(const fs::path& entry) {
  constexpr int deepest = 32;
  fs::path within;
  int depth = 0;
  for (const fs::path& part : entry.relative_path()) {
    if (part == ".." || ++depth > deepest) return {};
    if (part != "." && !part.empty()) within /= part;
  }
  return within;
}

class Unpacker {
 public:
  Unpacker(const fs::path& file, fs::path folder, Task task)
      : file_(file),
        folder_(std::move(folder)),
        task_(std::move(task)),
        size_(static_cast<Bytes>(fs::file_size(file))),
        archive_(file) {}

  std::vector<Diagnostic> unpack() && {
    archive_entry* entry = nullptr;
    int status = archive_.next(entry);
    for (; status == ARCHIVE_OK || status == ARCHIVE_WARN; status = archive_.next(entry)) {
      if (!take(entry)) break;
    }
    if (status != ARCHIVE_EOF || !archive_.ends_well())
      warnings_.insert(
          warnings_.begin(),
          {Severity::Warning, "cut-short",
           fmt::format("Cut short: {} ends in the middle, or is damaged. It is read as far as it "
                       "goes, and the totals may lack the rest.",
                       printable(file_.filename().string()))});
    if (left_out_ > most_named)
      warnings_.push_back({Severity::Warning, "file-left-out",
                           counted(left_out_ - most_named, "more entry of the archive is",
                                   "more entries of the archive are") +
                               " left out."});
    return std::move(warnings_);
  }

 private:
  static constexpr std::int64_t most_named = 10;

  /// Returns whether the archive can be read further.
  bool take(archive_entry* entry) {
    const char* stated = archive_entry_pathname(entry);
    const fs::path name = stated == nullptr ? "" : stated;
    const fs::path within = path_within(name);
    const bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
    // A folder need not have an entry of its own, and is then counted when a file is first seen in it.
    ++entries_;
    if (is_folder) folders_.insert(within);
    for (fs::path above = within.parent_path(); !above.empty(); above = above.parent_path())
      entries_ += folders_.insert(above).second ? 1 : 0;
    if (entries_ > most_entries_in_archive)
      throw LimitPassed(
          fmt::format("{} has more than the limit of {} files and folders. Unpack it, and open the "
                      "folder of the traces.",
                      file_.string(), format_count(most_entries_in_archive)));
    // What it claims is counted at once, so that most archives which are too large are refused unread.
    const Bytes claimed = std::max<Bytes>(0, archive_entry_size(entry));
    count_unpacked(claimed);
    if (is_folder) return true;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr)
      return leave_out(name, "it is a link, or not a plain file");
    if (within.empty()) return leave_out(name, "its path leads out of the archive, or is too deep");
    if (archive_entry_is_encrypted(entry) != 0) return leave_out(name, "it needs a password");
    return write(folder_ / within, claimed);
  }

  bool write(const fs::path& target, Bytes claimed) {
    std::error_code ignored;
    fs::create_directories(target.parent_path(), ignored);
    std::ofstream out(target, std::ios::binary);
    if (!out) return leave_out(target, "no file of its name can be made");
    // Blocks are taken one by one, so that those before a cut are kept. A sparse file has gaps between them.
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    int status = ARCHIVE_OK;
    while ((status = archive_read_data_block(archive_.get(), &block, &size, &offset)) == ARCHIVE_OK) {
      const Bytes reach = std::clamp<Bytes>(offset, 0, most_unpacked_from_archive) + static_cast<Bytes>(size);
      if (reach > claimed) count_unpacked(reach - std::exchange(claimed, reach));
      if (out.tellp() < offset) out.seekp(reach - static_cast<Bytes>(size));
      out.write(static_cast<const char*>(block), static_cast<std::streamsize>(size));
      task_.reach(std::min(1.0, ratio(archive_.position(), size_)));
    }
    if (!out.flush())
      throw run_failed(
          fmt::format("{} cannot be unpacked, as there is no room for it in {}. Set TMPDIR to a "
                      "folder that has room.",
                      file_.string(), folder_.parent_path().string()));
    if (status == ARCHIVE_EOF || status == ARCHIVE_FATAL) return status == ARCHIVE_EOF;
    fs::remove(target, ignored);
    return leave_out(target, "it is damaged, or packed in a way that cannot be read");
  }

  void count_unpacked(Bytes more) {
    const Bytes limit = std::min(most_unpacked_from_archive, most_unpacked_from(size_));
    if (more > limit - unpacked_)
      throw LimitPassed(
          fmt::format("{} unpacks to more than the limit of {}. If it holds real traces, unpack it and open "
                      "their folder.",
                      file_.string(),
                      limit == most_unpacked_from_archive ? format_size(limit)
                                                          : fmt::format("{} times its size", most_growth)));
    unpacked_ += more;
  }

  /// The warning has no folders, as they can name the user. Returns true, as the archive can be read further.
  bool leave_out(const fs::path& name, const char* why) {
    if (++left_out_ <= most_named)
      warnings_.push_back({Severity::Warning, "file-left-out",
                           fmt::format("The archive's {} is left out: {}.",
                                       in_quotes(printable(name.filename().string())), why)});
    return true;
  }

  fs::path file_;
  fs::path folder_;
  Task task_;
  Bytes size_;
  OpenArchive archive_;
  std::int64_t entries_ = 0;
  std::set<fs::path> folders_;
  Bytes unpacked_ = 0;
  std::int64_t left_out_ = 0;
  std::vector<Diagnostic> warnings_;
};

}  // namespace

bool is_archive(const fs::path& file, std::string_view start) {
  constexpr std::size_t tar_magic_offset = 257;
  if (start.starts_with("PK\3\4")) return true;
  constexpr std::array packed{"\x1F\x8B", "BZh", "\xFD\x37zXZ", "\x28\xB5\x2F\xFD"};
  if (!start.substr(std::min(start.size(), tar_magic_offset)).starts_with("ustar") &&
      std::ranges::none_of(packed, [&](const char* sign) { return start.starts_with(sign); }))
    return false;
  archive_entry* entry = nullptr;
  const int status = OpenArchive(file).next(entry);
  return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

std::vector<Diagnostic> unpack_archive(const fs::path& file, const fs::path& folder, const Task& task) {
  return Unpacker(file, folder, task).unpack();
}

}  // namespace copyscope
