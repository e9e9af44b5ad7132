#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "profiling/trace/trace.h"

namespace copyscope {

/// From `time` until its next mark, a host thread was issuing this step of an experiment.
struct StepMark {
  Nanoseconds time = 0;
  std::uint32_t thread = 0;
  NameId step = 0;
  std::uint32_t chunk = none;
  NameId stream = 0;  ///< What to call the stream that its work turns up on.
};

/// Where every source of events ends. It takes them in any order and on any clock, and joins them up.
///
/// A correlation id ties a call to what it caused. It is unique within a process; 0 means unknown.
class TraceBuilder {
 public:
  NameId intern(std::string_view name);

  /// An event that ends before it starts is counted as lost.
  void add(const Event& event, std::uint32_t correlation);
  /// Says that the call with this correlation id waited for `awaited`: a stream, or with none a device.
  void add_wait(Place awaited, std::uint32_t correlation);
  /// The marks of one thread must come in order.
  void add_mark(const StepMark& mark);
  void add_lost(LostRecords lost);

  void name_device(std::uint32_t device, std::string_view name);
  void name_stream(Place stream, std::string_view name);
  /// Makes the trace cover at least this stretch, such as a pass from its first step until the device is
  /// idle.
  void cover(Nanoseconds start, Nanoseconds end);

  Trace finish() &&;

 private:
  struct Wait {
    Place awaited;
    std::uint32_t correlation = 0;
  };

  std::uint32_t intern(const Place& place);
  void sort_by_start();
  void join_calls();
  void apply_marks();

  TraceTables tables_;
  EventColumns events_;  ///< Until join_calls, the `call` column holds correlation ids.
  std::unordered_map<std::string, NameId> name_ids_{{"", 0}};
  std::map<Place, std::uint32_t> place_ids_;
  std::vector<Wait> waits_;
  std::map<std::uint32_t, std::vector<StepMark>> marks_;
  std::optional<std::pair<Nanoseconds, Nanoseconds>> covered_;
};

}  // namespace copyscope
