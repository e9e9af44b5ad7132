#include "profiling/trace/trace.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

/// Keeps sums of times and of bytes far from overflowing.
constexpr Nanoseconds longest_trace = Nanoseconds{1} << 55;
constexpr Bytes most_bytes = Bytes{1} << 55;
constexpr Bytes largest_copy = 16 * tebibyte;
constexpr std::size_t events_worth_a_thread = 1 << 18;

Error contradiction() {
  return bad_input("The trace's events contradict each other.");
}

/// Returns the bytes that the events from `first` up to `end` move, or a sum that is past the limit already.
Bytes check_events(const TraceTables& tables, const EventColumns& events, std::size_t first,
                   std::size_t end) {
  Nanoseconds previous = first == 0 ? 0 : events.start[first - 1];
  Bytes sum = 0;
  for (std::size_t i = first; i < end && sum <= most_bytes; ++i) {
    const Nanoseconds start = events.start[i];
    const Bytes bytes = events.bytes[i];
    if (bytes > largest_copy)
      throw LimitPassed(fmt::format("The trace has a copy of {}, over the limit of {}.", format_size(bytes),
                                    format_size(largest_copy)));
    const bool timed = previous <= start && start <= events.end[i] && events.end[i] <= tables.length;
    const bool linked = events.place[i] < tables.places.size() &&
                        std::max(events.name[i], events.step[i]) < tables.names.size() &&
                        (events.call[i] < events.start.size() || events.call[i] == none);
    const bool known = static_cast<int>(events.kind[i]) < event_kind_count &&
                       static_cast<int>(std::max(events.source[i], events.target[i])) < memory_kind_count &&
                       bytes >= unknown_bytes;
    if (!timed || !linked || !known) throw contradiction();
    previous = start;
    sum += std::max<Bytes>(bytes, 0);
  }
  return sum;
}

void check_events(const TraceTables& tables, const EventColumns& events) {
  if (tables.length < 0 || tables.length > longest_trace)
    throw LimitPassed(
        "The trace is longer than the limit of 417 days. Some of its times are probably wrong.");
  const std::size_t count = events.start.size();
  bool even = count < none;
  EventColumns::each([&](const char*, const auto& column) { even = even && column.size() == count; }, events);
  if (!even || tables.names.empty()) throw contradiction();
  std::atomic<Bytes> bytes = 0;
  parallel_for(count / events_worth_a_thread + 1, [&](std::size_t part) {
    const std::size_t first = part * events_worth_a_thread;
    bytes += check_events(tables, events, first, std::min(count, first + events_worth_a_thread));
    if (bytes > most_bytes) throw LimitPassed("The trace copies more than the limit of 32,768 TiB in all.");
  });
}

/// Each plain column is freed as soon as it has been narrowed.
EventColumns narrowed(EditableEvents plain) {
  EventColumns events;
  std::vector<std::function<void()>> jobs;
  EventColumns::each(
      [&](const char*, auto& to, auto& from) {
        jobs.emplace_back([&] { to = std::remove_reference_t<decltype(to)>(std::exchange(from, {})); });
      },
      events, plain);
  if (plain.start.size() < events_worth_a_thread) {
    for (const auto& job : jobs) job();
  } else {
    parallel_for(jobs.size(), [&](std::size_t job) { jobs[job](); });
  }
  return events;
}

bool is_consistent(const DetailColumns& details, std::int64_t events, std::int64_t names) {
  const std::size_t count = details.event.size();
  if (details.key.size() != count || details.value.size() != count || !std::ranges::is_sorted(details.event))
    return false;
  for (std::size_t i = 0; i < count; ++i) {
    if (details.event[i] >= events || static_cast<int>(details.key[i]) >= detail_count) return false;
    if (details.key[i] == Detail::Awaits && (details.value[i] < 0 || details.value[i] >= events))
      return false;
    if (is_name(details.key[i]) && (details.value[i] < 0 || details.value[i] >= names)) return false;
  }
  return true;
}

constexpr std::string_view rank_prefix = "Rank ";

}  // namespace

void require_room_for(std::int64_t events) {
  if (events > most_events_in_trace)
    throw LimitPassed("The trace has more than the limit of 64 million events. Record a shorter stretch.");
}

std::string rank_name(std::int64_t rank) {
  return fmt::format("{}{}", rank_prefix, rank);
}

std::optional<std::uint32_t> TraceTables::rank_of(std::uint32_t process) const {
  const auto name = host_names.find({.process = process});
  if (name == host_names.end() || !name->second.starts_with(rank_prefix)) return std::nullopt;
  const std::string& text = name->second;
  std::uint32_t rank = 0;
  const bool is_number =
      std::from_chars(text.data() + rank_prefix.size(), text.data() + text.size(), rank).ec == std::errc();
  return is_number && rank != none ? std::optional(rank) : std::nullopt;
}

EditableEvents editable_copy(const EventColumns& events) {
  EditableEvents plain;
  EventColumns::each(
      [](const char*, auto& to, const auto& from) {
        to.resize(from.size());
        for (std::size_t i = 0; i < from.size(); ++i) to[i] = from[i];
      },
      plain, events);
  return plain;
}

Trace::Trace(TraceTables tables, EditableEvents events, DetailColumns details)
    : Trace(std::move(tables), narrowed(std::move(events)), std::move(details)) {}

Trace::Trace(TraceTables tables, EventColumns columns, DetailColumns details)
    : tables_(std::move(tables)), columns_(std::move(columns)), details_(std::move(details)) {
  check_events(tables_, columns_);
  if (!is_consistent(details_, size(), std::ssize(tables_.names))) throw contradiction();
  std::ranges::transform(tables_.names, std::back_inserter(traits_), traits_of);
  std::ranges::transform(tables_.names, std::back_inserter(collectives_), is_collective);
  may_communicate_ = std::ranges::count(collectives_, 1) > 0;
  auto detail = details_.event.begin();
  for (std::size_t block = 0; block <= size() / detail_block + 1; ++block) {
    while (detail != details_.event.end() && *detail < block * detail_block) ++detail;
    first_details_.push_back(detail - details_.event.begin());
  }
}

std::size_t Trace::first_detail(EventId id) const {
  const auto all = details_.event.begin();
  const std::size_t block = id / detail_block;
  return std::lower_bound(all + first_details_[block], all + first_details_[block + 1], id) - all;
}

std::optional<std::int64_t> Trace::detail(EventId id, Detail key) const {
  if (id >= size()) return std::nullopt;
  for (std::size_t i = first_detail(id); i < details_.event.size() && details_.event[i] == id; ++i) {
    if (details_.key[i] == key) return details_.value[i];
  }
  return std::nullopt;
}

std::vector<std::int64_t> Trace::details(EventId id, Detail key) const {
  std::vector<std::int64_t> values;
  for (std::size_t i = first_detail(id); i < details_.event.size() && details_.event[i] == id; ++i) {
    if (details_.key[i] == key) values.push_back(details_.value[i]);
  }
  return values;
}

EventId Trace::started_before(Nanoseconds time) const {
  return static_cast<EventId>(
      columns_.start.partition_point([time](Nanoseconds start) { return start < time; }));
}

Event Trace::event(EventId id) const {
  Event event{.start = columns_.start[id],
              .end = columns_.end[id],
              .bytes = columns_.bytes[id],
              .place = place(id),
              .name = columns_.name[id],
              .step = columns_.step[id],
              .chunk = columns_.chunk[id],
              .kind = columns_.kind[id],
              .source = columns_.source[id],
              .target = columns_.target[id]};
  for (std::size_t i = first_detail(id); i < details_.event.size() && details_.event[i] == id; ++i) {
    for (const auto& [key, field] : detail_fields) {
      if (key == details_.key[i]) event.*field = static_cast<std::uint32_t>(details_.value[i]);
    }
  }
  return event;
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

std::optional<StreamOrder> Trace::stream_order(Place place) const {
  const auto found = tables_.stream_orders.find({.process = place.process, .stream = place.stream});
  return found == tables_.stream_orders.end() ? std::nullopt : std::optional(found->second);
}

std::string Trace::host_name(std::uint32_t process, std::uint32_t thread) const {
  const auto found = tables_.host_names.find({process, thread});
  return found == tables_.host_names.end() ? "" : found->second;
}

std::vector<EventId> Trace::work_of(EventId call) const {
  std::vector<EventId> work;
  // The GPU's clock may be a little behind the host's.
  for (EventId id = started_before(columns_.start[call] - 100 * millisecond); id < size(); ++id) {
    if (columns_.call[id] == call) work.push_back(id);
  }
  return work;
}

}  // namespace copyscope
