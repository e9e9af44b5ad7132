#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "profiling/spool/block.h"
#include "profiling/spool/record.h"

namespace copyscope {

/// Gives up silently if it cannot.
void write_all(int descriptor, std::string_view bytes);

/// Appends to a spool, in bounded memory. Any thread may call it. It never throws for a failed write, as it
/// is called from CUPTI's callbacks: the reader sees a spool that ends.
class SpoolWriter {
 public:
  /// It does not own the descriptor.
  explicit SpoolWriter(int descriptor);
  explicit SpoolWriter(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

  /// The number by which records refer to `text`.
  std::uint32_t name(std::string_view text);
  void add(const Record& record);
  /// Writes the records so far, then `json`.
  void send(std::string_view json);
  void flush();

 private:
  void write_blocks();

  std::function<void(std::string_view)> sink_;
  std::mutex mutex_;
  std::vector<Record> records_;
  std::map<std::string, std::uint32_t, std::less<>> names_;
  std::size_t remembered_ = 0;
  std::uint32_t last_name_ = 0;
  std::string unwritten_;
};

}  // namespace copyscope
