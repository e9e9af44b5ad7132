#include "profiling/trace/trace.h"

#include <algorithm>

#include "profiling/base/error.h"

namespace copyscope {
namespace {

/// Keeps sums of times and of bytes far from overflowing.
constexpr Nanoseconds longest_trace = Nanoseconds{1} << 55;
constexpr Bytes largest_copy = 16 * tebibyte;

bool is_consistent(const TraceTables& tables, const EventColumns& events) {
  const std::size_t count = events.start.size();
  bool even = count < none;
  EventColumns::each(events, [&](const char*, const auto& column) { even = even && column.size() == count; });
  if (!even || tables.names.empty() || tables.length < 0 || tables.length > longest_trace) return false;
  Nanoseconds previous = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const bool timed =
        previous <= events.start[i] && events.start[i] <= events.end[i] && events.end[i] <= tables.length;
    const bool linked = events.place[i] < tables.places.size() && events.name[i] < tables.names.size() &&
                        events.step[i] < tables.names.size() &&
                        (events.call[i] < count || events.call[i] == none);
    const bool known = static_cast<int>(events.kind[i]) < event_kind_count &&
                       static_cast<int>(std::max(events.source[i], events.target[i])) < memory_kind_count &&
                       events.bytes[i] >= unknown_bytes && events.bytes[i] <= largest_copy;
    if (!timed || !linked || !known) return false;
    previous = events.start[i];
  }
  return true;
}

}  // namespace

Trace::Trace(TraceTables tables, EventColumns columns)
    : tables_(std::move(tables)), columns_(std::move(columns)) {
  if (!is_consistent(tables_, columns_)) throw bad_input("The trace's events contradict each other.");
}

Event Trace::event(EventId id) const {
  return {.start = columns_.start[id],
          .end = columns_.end[id],
          .bytes = columns_.bytes[id],
          .place = place(id),
          .name = columns_.name[id],
          .step = columns_.step[id],
          .chunk = columns_.chunk[id],
          .merged = columns_.merged[id],
          .kind = columns_.kind[id],
          .source = columns_.source[id],
          .target = columns_.target[id]};
}

std::string Trace::device_name(std::uint32_t device) const {
  const auto found = tables_.device_names.find(device);
  return found == tables_.device_names.end() ? "" : found->second;
}

std::string Trace::stream_name(Place place) const {
  place.thread = place.device = none;
  const auto found = tables_.stream_names.find(place);
  return found == tables_.stream_names.end() ? std::to_string(place.stream) : found->second;
}

std::vector<EventId> Trace::work_of(EventId call) const {
  std::vector<EventId> work;
  for (EventId id = 0; id < size(); ++id) {
    if (columns_.call[id] == call) work.push_back(id);
  }
  return work;
}

}  // namespace copyscope
