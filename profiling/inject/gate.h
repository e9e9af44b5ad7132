#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "profiling/spool/record.h"

namespace copyscope {

/// What of a program is recorded: a stretch of time and, if a range is named, only what that range issues.
/// Any thread may call it.
class Gate {
 public:
  Gate(Nanoseconds from, Nanoseconds until, std::string range)
      : from_(from), until_(until), range_(std::move(range)) {}

  Nanoseconds from() const { return from_; }
  Nanoseconds until() const { return until_; }
  bool has_range() const { return !range_.empty(); }
  bool is_its_range(std::string_view name) const { return has_range() && names_range(range_, name); }

  void enter_range(Nanoseconds now);
  void leave_range(Nanoseconds now);
  bool is_open(Nanoseconds now) const { return now >= from_ && now < until_ && (!has_range() || depth_ > 0); }
  /// With a range, call it for every call that is made while it is open.
  void note_call(std::uint32_t correlation);

  /// Records come late, and work runs after the range that issued it has ended.
  bool admits(const Record& record) const;

 private:
  /// A stretch of time in which the program was inside the range.
  struct Stay {
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    std::uint32_t first_call = 0;
    std::uint32_t last_call = 0;  ///< Of this stay or, if it made none, of those before.
  };

  Nanoseconds from_;
  Nanoseconds until_;
  std::string range_;
  mutable std::mutex mutex_;
  std::atomic<int> depth_ = 0;
  std::deque<Stay> stays_;
};

}  // namespace copyscope
