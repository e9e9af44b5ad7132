// The file that one recorded process writes its spool to.
//
// If the disk is full or the program has used up its descriptors, nothing can be written, not even how much
// is lost. Renaming needs neither, so that count goes into the file's name, as in
// 1767225600-4711.lost-96.spool.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace copyscope {

/// For one thread at a time. It leaves errno as the program had it.
class SpoolFile {
 public:
  /// Makes a new file whose path starts with `stem`.
  explicit SpoolFile(const std::string& stem);

  /// Returns how many of the bytes it wrote.
  std::size_t append(std::string_view bytes) const;
  void note_loss(std::int64_t records);

  /// What `note_loss` last said of the file of this name.
  static std::int64_t loss_in(std::string_view file_name);

 private:
  std::string stem_;
  std::string path_;
};

}  // namespace copyscope
