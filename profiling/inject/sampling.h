// When the recorder looks at a program's calls and data, if it was not asked to do so for every call.
//
// Looking at a call, for its line and its addresses, takes microseconds. Comparing an upload with its target
// takes the GPU's idleness and a pass over the bytes. Each has a schedule that bounds its share of the time.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_set>

#include "profiling/base/intervals.h"

namespace copyscope {

/// Calls are looked at in batches, with rests between them wherever that would cost over 2% of the time.
class LookSchedule {
 public:
  Nanoseconds rests_until() const { return rests_until_; }
  /// `signature` stands for the call's line, or for its kernel. The first look at each is free.
  void note_look(std::uint64_t signature, Interval time);

 private:
  std::unordered_set<std::uint64_t> known_;
  Nanoseconds rests_until_ = 0;
  Nanoseconds rest_ = 0;
  Nanoseconds batch_start_ = 0;
  Nanoseconds batch_cost_ = 0;
  std::size_t batch_looks_ = 0;
};

/// Uploads are compared in windows. One opens at an upload to memory that was copied before, and closes when
/// any upload comes for the third time, so that it covers two whole iterations.
class WindowSchedule {
 public:
  explicit WindowSchedule(Nanoseconds start) : start_(start) {}

  bool is_open() const { return opened_.has_value(); }
  /// These two give the window that closes before the call, if one does.
  std::optional<Interval> note_repeated_upload(std::uint64_t line, const void* target, Bytes bytes,
                                               Nanoseconds now);
  std::optional<Interval> note_call(Nanoseconds now);
  std::optional<Interval> close(Nanoseconds now);

  /// Whether the open window may read this much. If not, the next one waits until it can.
  bool may_read(Bytes bytes, Nanoseconds now);
  /// Whether it may make a reading that matters less. A refusal does not delay the next window.
  bool can_spare(Bytes bytes, Nanoseconds now) const;
  void pay(Nanoseconds time);

 private:
  Nanoseconds allowance(Nanoseconds now) const;

  Nanoseconds start_;
  Nanoseconds spent_ = 0;
  Nanoseconds gap_ = 0;
  Nanoseconds due_ = 0;
  std::set<std::uint64_t> lines_;  ///< The lines that a window has covered.
  // The rest describes the open window, or else the last one.
  std::optional<Nanoseconds> opened_;
  Nanoseconds cost_ = 0;
  Nanoseconds refused_ = 0;  ///< What the readings that it could not afford would have cost.
  std::map<std::pair<std::uint64_t, const void*>, int> uploads_;
  int calls_ = 0;
  int calls_since_upload_ = 0;
};

/// How one launch of a graph is traced. A window is three launches: Nodes, DiscardedNodes and Nothing.
enum class GraphTracing : std::uint8_t {
  Whole,
  Nodes,
  /// Every later launch overwrites the times of the last one that was traced by nodes, so its records are
  /// thrown away.
  DiscardedNodes,
  /// The nodes keep their timers, which slow them, until a launch has no tracing at all.
  Nothing,
};

/// The nodes of a graph of tiny kernels are traced in windows, at growing gaps. Each window costs two
/// launches that are not timed, which is at most one in a hundred.
class GraphSchedule {
 public:
  /// `last_other_work` is when another thread was last seen to issue work. Such work would get no record
  /// during the last launch of a window, so a window opens only after a quiet while.
  GraphTracing note_launch(Nanoseconds now, Nanoseconds last_other_work);
  bool is_open() const { return last_ != GraphTracing::Whole; }
  /// Whether a window is open or about to open. Until this is false again, every call must be seen.
  bool needs_every_call(Nanoseconds now) const;

 private:
  /// The next window is due when the launches so far have grown by this factor.
  void put_off(int growth);

  std::int64_t launches_ = 0;
  std::int64_t due_ = 200;  ///< The number of the launch from which a window may open.
  std::optional<Nanoseconds> due_since_;
  GraphTracing last_ = GraphTracing::Whole;
};

}  // namespace copyscope
