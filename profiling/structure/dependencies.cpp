#include "profiling/structure/dependencies.h"

#include <algorithm>

#include "profiling/base/sort_rows.h"
#include "profiling/structure/walks.h"

namespace copyscope {

std::optional<Nanoseconds> issue_time(const Trace& trace, EventId work) {
  const EventColumns& events = trace.columns();
  const EventId call = events.call[work];
  if (call == none) return std::nullopt;
  return events.end[call] <= events.start[work] ? events.end[call]
                                                : std::min(events.start[call], events.start[work]);
}

WalkSlots::WalkSlots(const Trace& trace) {
  enum Sort : std::uint8_t { Thread, Stream, Device, Engines, LegacyPair };
  std::map<std::pair<Sort, Place>, std::uint32_t> numbers;
  const auto slot = [&](Sort sort, const Place& key, std::uint32_t size = 1) {
    const auto [entry, added] = numbers.try_emplace({sort, key}, count);
    if (added) count += size;
    return entry->second;
  };
  std::map<std::uint32_t, std::uint32_t> process_numbers;
  // A call names its stream without the device, which the stream's work gives.
  std::map<Place, std::uint32_t> stream_devices;
  for (const Place& place : trace.tables().places) {
    if (place.device != none)
      stream_devices[{.process = place.process, .stream = place.stream}] = place.device;
  }
  for (const Place& place : trace.tables().places) {
    OfPlace& own = places.emplace_back();
    own.process = process_numbers.try_emplace(place.process, process_numbers.size()).first->second;
    own.thread = slot(Thread, {place.process, place.thread});
    std::uint32_t device = place.device;
    if (const auto known = stream_devices.find({.process = place.process, .stream = place.stream});
        device == none && place.stream != none && known != stream_devices.end())
      device = known->second;
    own.engines = slot(Engines, {.device = device}, 3);
    if (device != none) own.device = slot(Device, {.process = place.process, .device = device});
    if (place.stream == none) continue;
    own.stream = slot(Stream, {place.process, none, device, place.stream});
    const StreamOrder order = trace.stream_order(place).value_or(StreamOrder::NonBlocking);
    if (order == StreamOrder::NonBlocking) continue;
    const std::uint32_t pair = slot(LegacyPair, {.process = place.process, .device = device}, 2);
    own.holds_up = pair + (order == StreamOrder::Legacy ? 0 : 1);
    own.held_by = pair + (order == StreamOrder::Legacy ? 1 : 0);
  }
  processes = static_cast<std::uint32_t>(process_numbers.size());
}

void EndIndex::sort_work() {
  const EventColumns& events = trace_.columns();
  processes_.resize(slots_.processes);
  for (EventId id = 0; id < trace_.size(); ++id) {
    if (!is_gpu_work(events.kind[id])) continue;
    const WalkSlots::OfPlace& place = slots_.places[events.place[id]];
    if (place.stream != none) processes_[place.process].by_end.push_back(id);
  }
  for (Work& own : processes_)
    sort_rows(own.by_end, [&](EventId a, EventId b) { return events.end[a] < events.end[b]; });
}

std::size_t EndIndex::ended_by(Work& work, Nanoseconds time) const {
  const auto has_ended = [&](EventId id) { return trace_.columns().end[id] <= time; };
  const std::span<const EventId> all = work.by_end;
  std::size_t low = work.last_answer;
  std::size_t high = low;
  for (std::size_t step = 1; low > 0 && !has_ended(all[low - 1]); step *= 2) low -= std::min(low, step);
  for (std::size_t step = 1; high < all.size() && has_ended(all[high]); step *= 2)
    high = std::min(all.size(), high + step);
  return work.last_answer =
             std::ranges::partition_point(all.subspan(low, high - low), has_ended) - all.begin();
}

EventId EndIndex::just_ended(EventId asker, Nanoseconds time, Nanoseconds within) {
  const EventColumns& events = trace_.columns();
  if (processes_.empty()) sort_work();
  Work& own = processes_[slots_.places[events.place[asker]].process];
  const std::size_t ended = ended_by(own, time);
  if (ended == 0) return none;
  const EventId work = own.by_end[ended - 1];
  const Nanoseconds end = events.end[work];
  return time - end < within && (events.call[work] == none || events.call[work] < asker) ? work : none;
}

Dependencies::Dependencies(const Trace& trace, const Task& task)
    : kind_(trace.size()),
      blocker_(trace.size()),
      link_(trace.size()),
      nested_(trace.size()),
      collectives_(trace),
      data_(trace) {
  const WalkSlots slots(trace);
  EndIndex ends(trace, slots);
  link_work(trace, slots);
  walk_host(trace, slots, ends, *this, task.part(0.2, 0.6));
  walk_device(trace, slots, ends, *this, task.part(0.6, 1));
}

void Dependencies::link_work(const Trace& trace, const WalkSlots& slots) {
  const EventColumns& events = trace.columns();
  // Until the end, a nested call's blocker is its outer call, and an outer call's is the last work linked to
  // it.
  std::vector<EventId> latest(slots.count, none);
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_call(events.kind[id])) continue;
    EventId& outer = latest[slots.places[events.place[id]].thread];
    nested_[id] =
        outer != none && events.start[id] < events.end[outer] && events.end[id] <= events.end[outer];
    if (nested_[id]) {
      blocker_.set(id, outer);
    } else {
      outer = id;
    }
  }
  for (EventId id = 0; id < trace.size(); ++id) {
    const std::uint32_t stream = slots.places[events.place[id]].stream;
    if (!is_gpu_work(events.kind[id]) || stream == none) continue;
    EventId& owner = latest[stream];
    if (const EventId call = events.call[id]; call != none && is_call(events.kind[call]))
      owner = nested_[call] ? blocker_[call] : call;
    if (owner == none) {
      earlier_work_.push_back(id);
      continue;
    }
    link_.set(blocker_[owner] == none ? owner : blocker_[owner], id);
    blocker_.set(owner, id);
  }
  blocker_ = EventLinks(trace.size());
}

std::span<const Edge> Dependencies::events_awaited_by(EventId work) const {
  return std::ranges::equal_range(event_edges_, work, {}, &Edge::first);
}

EventId Dependencies::polled_before(EventId call) const {
  const auto found = std::ranges::lower_bound(polls_, call, {}, &Edge::first);
  return found != polls_.end() && found->first == call ? found->second : none;
}

}  // namespace copyscope
