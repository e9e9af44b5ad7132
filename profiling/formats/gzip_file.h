#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>

#include <zlib.h>

#include "profiling/base/units.h"

namespace copyscope {

/// Reads a gzipped file. One that is not gzipped is read as it is.
class GzipFile {
 public:
  enum class State { Good, CutShort, Damaged };

  explicit GzipFile(const std::filesystem::path& file) : file_(gzopen(file.c_str(), "rbe"), gzclose) {
    // zlib's own buffer of 8 KiB costs too many system calls.
    if (file_) gzbuffer(file_.get(), 256 * kibibyte);
  }

  bool is_open() const { return file_ != nullptr; }
  /// Returns how many bytes it read. After 0, `state` says whether that is the file's proper end.
  std::size_t read(std::span<char> buffer) {
    return std::max(0, gzread(file_.get(), buffer.data(), static_cast<unsigned>(buffer.size())));
  }
  Bytes packed_position() const { return gzoffset(file_.get()); }
  Bytes unpacked_position() const { return gztell(file_.get()); }

  /// Of what has been read so far.
  State state() const {
    int status = Z_ERRNO;
    gzerror(file_.get(), &status);
    if (status == Z_OK) return State::Good;
    return status == Z_BUF_ERROR ? State::CutShort : State::Damaged;
  }

 private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

}  // namespace copyscope
