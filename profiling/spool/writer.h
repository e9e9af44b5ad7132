#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "profiling/spool/block.h"
#include "profiling/spool/record.h"

namespace copyscope {

/// Returns how many of the bytes could be written.
std::size_t write_all(int descriptor, std::string_view bytes);

/// Appends to a spool, in bounded memory. Any thread may call it. It never throws for a failed write, as it
/// is called from CUPTI's callbacks. What cannot be written is tried again with the next block.
class SpoolWriter {
 public:
  /// Returns how many of the bytes it wrote.
  using Sink = std::function<std::size_t(std::string_view bytes)>;
  /// Is told, whenever that changes, how many records the spool would lack if it ended now.
  using OnLoss = std::function<void(std::int64_t records)>;

  /// It does not own the descriptor.
  explicit SpoolWriter(int descriptor);
  explicit SpoolWriter(Sink sink, OnLoss on_loss = {})
      : sink_(std::move(sink)), on_loss_(std::move(on_loss)) {}

  /// The number by which records refer to `text`.
  std::uint32_t name(std::string_view text);
  void add(const Record& record);
  /// Writes the records so far, then `json`.
  void send(std::string_view json);
  void flush();

 private:
  struct Unwritten {
    std::string bytes;
    std::int64_t records = 0;
  };

  void write_blocks();

  Sink sink_;
  OnLoss on_loss_;
  std::mutex mutex_;
  std::vector<Record> records_;
  std::map<std::string, std::uint32_t, std::less<>> names_;
  std::size_t remembered_ = 0;
  std::uint32_t last_name_ = 0;
  std::string new_blocks_;  ///< Names and messages that came since the last write.
  std::deque<Unwritten> backlog_;
  std::size_t backlog_bytes_ = 0;
  std::int64_t lacking_ = 0;  ///< Records that are in the backlog, or were dropped because it was full.
};

}  // namespace copyscope
