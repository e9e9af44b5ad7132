#include "profiling/trace/builder.h"

#include <algorithm>
#include <numeric>

namespace copyscope {

NameId TraceBuilder::intern(std::string_view name) {
  const auto [entry, added] =
      name_ids_.try_emplace(std::string(name), static_cast<NameId>(tables_.names.size()));
  if (added) tables_.names.emplace_back(name);
  return entry->second;
}

std::uint32_t TraceBuilder::intern(const Place& place) {
  const auto [entry, added] =
      place_ids_.try_emplace(place, static_cast<std::uint32_t>(tables_.places.size()));
  if (added) tables_.places.push_back(place);
  return entry->second;
}

void TraceBuilder::add(const Event& event, std::uint32_t correlation) {
  if (event.end < event.start) {
    ++tables_.lost.untimed;
    return;
  }
  cover(event.start, event.end);
  events_.start.push_back(event.start);
  events_.end.push_back(event.end);
  events_.bytes.push_back(event.bytes);
  events_.place.push_back(intern(event.place));
  events_.name.push_back(event.name);
  events_.step.push_back(event.step);
  events_.chunk.push_back(event.chunk);
  events_.merged.push_back(event.merged);
  events_.call.push_back(correlation);
  events_.kind.push_back(event.kind);
  events_.source.push_back(event.source);
  events_.target.push_back(event.target);
}

void TraceBuilder::add_wait(Place awaited, std::uint32_t correlation) {
  waits_.push_back({awaited, correlation});
}

void TraceBuilder::add_mark(const StepMark& mark) {
  marks_[mark.thread].push_back(mark);
}

void TraceBuilder::add_lost(LostRecords lost) {
  tables_.lost.dropped += lost.dropped;
  tables_.lost.untimed += lost.untimed;
}

void TraceBuilder::name_device(std::uint32_t device, std::string_view name) {
  tables_.device_names[device] = name;
}

void TraceBuilder::name_stream(Place stream, std::string_view name) {
  stream.thread = stream.device = none;
  tables_.stream_names[stream] = name;
}

void TraceBuilder::cover(Nanoseconds start, Nanoseconds end) {
  if (!covered_) covered_.emplace(start, end);
  covered_->first = std::min(covered_->first, start);
  covered_->second = std::max(covered_->second, end);
}

void TraceBuilder::sort_by_start() {
  // Sorting the keys themselves, not indices to them, keeps the sort in the cache.
  std::vector<std::pair<Nanoseconds, EventId>> order(events_.start.size());
  for (EventId id = 0; id < order.size(); ++id) order[id] = {events_.start[id], id};
  std::ranges::stable_sort(order, {}, &std::pair<Nanoseconds, EventId>::first);
  EventColumns::each(events_, [&](const char*, auto& column) {
    std::remove_reference_t<decltype(column)> sorted(column.size());
    for (std::size_t i = 0; i < order.size(); ++i) sorted[i] = column[order[i].second];
    column = std::move(sorted);
  });
}

void TraceBuilder::join_calls() {
  const auto key = [](std::uint32_t process, std::uint32_t correlation) {
    return std::uint64_t{process} << 32U | correlation;
  };
  const auto process_of = [&](EventId id) { return tables_.places[events_.place[id]].process; };
  const auto count = static_cast<EventId>(events_.start.size());

  std::vector<std::pair<std::uint64_t, EventId>> calls;
  for (EventId id = 0; id < count; ++id) {
    if (is_call(events_.kind[id]) && events_.call[id] != 0)
      calls.emplace_back(key(process_of(id), events_.call[id]), id);
  }
  if (!std::ranges::is_sorted(calls)) std::ranges::sort(calls);
  // Where a runtime call and the driver call inside it share an id, this finds the outer one.
  const auto find_call = [&](std::uint64_t wanted) {
    const auto found = std::ranges::lower_bound(calls, std::pair(wanted, EventId{0}));
    return found != calls.end() && found->first == wanted ? found->second : none;
  };

  for (EventId id = 0; id < count; ++id) {
    events_.call[id] =
        is_gpu_work(events_.kind[id]) ? find_call(key(process_of(id), events_.call[id])) : none;
  }
  for (const Wait& wait : waits_) {
    const EventId call = find_call(key(wait.awaited.process, wait.correlation));
    if (call == none) continue;
    Place place = wait.awaited;
    place.thread = tables_.places[events_.place[call]].thread;
    events_.place[call] = intern(place);
    events_.kind[call] = EventKind::Sync;
  }
}

void TraceBuilder::apply_marks() {
  if (marks_.empty()) return;
  const auto count = static_cast<EventId>(events_.start.size());
  std::vector<NameId> stream_names(count);
  for (EventId id = 0; id < count; ++id) {
    if (!is_call(events_.kind[id]) && events_.kind[id] != EventKind::HostWork) continue;
    // A thread with no marks of its own is a helper of the first thread.
    const auto own = marks_.find(tables_.places[events_.place[id]].thread);
    const std::vector<StepMark>& marks = (own == marks_.end() ? marks_.begin() : own)->second;
    // Marks and calls are stamped on slightly different clocks, which a call's middle forgives.
    const Nanoseconds middle = std::midpoint(events_.start[id], events_.end[id]);
    const auto after = std::ranges::upper_bound(marks, middle, {}, &StepMark::time);
    if (after == marks.begin()) continue;
    events_.step[id] = std::prev(after)->step;
    events_.chunk[id] = std::prev(after)->chunk;
    stream_names[id] = std::prev(after)->stream;
  }
  std::vector<bool> named(tables_.places.size());
  for (EventId id = 0; id < count; ++id) {
    if (events_.call[id] == none) continue;
    if (const NameId name = stream_names[events_.call[id]]; name != 0 && !named[events_.place[id]]) {
      name_stream(tables_.places[events_.place[id]], tables_.names[name]);
      named[events_.place[id]] = true;
    }
    events_.step[id] = events_.step[events_.call[id]];
    events_.chunk[id] = events_.chunk[events_.call[id]];
  }
}

Trace TraceBuilder::finish() && {
  sort_by_start();
  join_calls();
  apply_marks();
  if (covered_) {
    for (Nanoseconds& time : events_.start) time -= covered_->first;
    for (Nanoseconds& time : events_.end) time -= covered_->first;
    tables_.length = covered_->second - covered_->first;
  }
  return Trace(std::move(tables_), std::move(events_));
}

}  // namespace copyscope
