#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "profiling/spool/block.h"
#include "profiling/spool/record.h"

namespace copyscope {

/// Appends to a spool through a file descriptor that it does not own. Any thread may call it. It never
/// throws for a failed write, as it is called from CUPTI's callbacks: the reader sees a spool that ends.
class SpoolWriter {
 public:
  explicit SpoolWriter(int descriptor) : descriptor_(descriptor) {}

  /// The number by which records refer to `text`.
  std::uint32_t name(std::string_view text);
  void add(const Record& record);
  /// Writes the records so far, then `json`.
  void send(std::string_view json);
  void flush();

 private:
  void write_records();
  void write_block(BlockType type, std::string_view payload) const;

  int descriptor_;
  std::mutex mutex_;
  std::vector<Record> records_;
  std::map<std::string, std::uint32_t, std::less<>> names_{{"", 0}};
};

}  // namespace copyscope
