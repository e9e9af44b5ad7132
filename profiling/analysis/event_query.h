// Searching and sorting a trace's events. Both are for a thread of their own, as a trace may have millions.
#pragma once

#include "profiling/base/task.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// What someone typed in a search box. An event must match every term:
///
///   word      is in its kind, name, step, memory, "stream N", "rank N" or "chunk N", in any letter case
///   -word     is in none of them
///   >1 MiB    its size or, with a unit of time, its duration; also <, >=, <= and =
class EventQuery {
 public:
  /// Throws an Error for a comparison that cannot be read.
  explicit EventQuery(std::string_view text = {});

  bool empty() const { return words_.empty() && bounds_.empty(); }
  /// In order of start.
  std::vector<EventId> find_in(const Trace& trace, const Task& task = {}) const;

 private:
  struct Word {
    std::string text;
    bool wanted = true;
  };
  struct Bound {
    Dimension dimension = Dimension::Size;  ///< A count is a chunk's number.
    std::int64_t least = 0;
    std::int64_t most = 0;
  };

  std::vector<Word> words_;
  std::vector<Bound> bounds_;
};

enum class EventField { Start, Duration, Kind, Name, Size, Bandwidth, Memory, Where, Queued, Step };
constexpr int event_field_count = 10;

/// Stable. Events that lack the field come last, whichever the direction.
void sort_events(const Trace& trace, std::vector<EventId>& events, EventField field, bool descending,
                 const Task& task = {});

/// The figure of a field that is one, in nanoseconds, bytes or GB/s. Nothing where the event lacks it.
std::optional<double> field_figure(const Trace& trace, EventId id, EventField field);
/// "upload", "kernel" or, for a kernel of NCCL or RCCL, "communication".
std::string_view kind_name(const Trace& trace, EventId id);
/// "GPU 0 stream 2", "thread 4711". It starts with the process if that has a name: "Rank 3 thread 4711".
std::string place_name(const Trace& trace, const Place& place);

}  // namespace copyscope
