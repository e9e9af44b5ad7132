#include "profiling/trace/builder.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <tuple>

#include <xxhash.h>

#include "profiling/base/error.h"
#include "profiling/base/parallel.h"
#include "profiling/base/sort_rows.h"

namespace copyscope {

namespace {

std::uint64_t key_in(std::uint32_t process, std::uint32_t number) {
  return std::uint64_t{process} << 32U | number;
}

/// The events' positions in order of start. Of two ranges that start together, the outer one comes first.
std::vector<EventId> order_by_start(const EditableEvents& events) {
  // Sorting the keys themselves, not indices to them, keeps the sort in the cache.
  std::vector<std::pair<Nanoseconds, EventId>> keys;
  keys.reserve(events.start.size());
  for (EventId id = 0; id < events.start.size(); ++id) keys.emplace_back(events.start[id], id);
  const auto reach = [&](EventId id) { return events.kind[id] == EventKind::Range ? events.end[id] : 0; };
  sort_rows(keys, [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : reach(a.second) > reach(b.second);
  });
  std::vector<EventId> order(keys.size());
  std::ranges::transform(keys, order.begin(), &std::pair<Nanoseconds, EventId>::second);
  return order;
}

/// Fresh pages cost more than the moving does, so each column's old memory serves the next of its type.
void reorder_columns(EditableEvents& events, const std::vector<EventId>& order) {
  std::tuple<std::vector<std::int64_t>, std::vector<std::uint32_t>, std::vector<EventKind>,
             std::vector<MemoryKind>>
      spares;
  // One thread takes the 64-bit columns and the other the rest, which are about as many bytes.
  parallel_for(2, [&](std::size_t thread) {
    EditableEvents::each(
        [&]<class Value>(const char*, std::vector<Value>& column) {
          if ((sizeof(Value) == sizeof(std::int64_t)) != (thread == 0)) return;
          auto& spare = std::get<std::vector<Value>>(spares);
          spare.resize(order.size());
          std::ranges::transform(order, spare.begin(),
                                 [from = column.data()](EventId id) { return from[id]; });
          column.swap(spare);
        },
        events);
  });
}

}  // namespace

NameId TraceBuilder::intern(std::string_view name) {
  if (const auto found = name_ids_.find(name); found != name_ids_.end()) return found->second;
  tables_.names.emplace_back(name);
  return name_ids_[tables_.names.back()] = static_cast<NameId>(tables_.names.size() - 1);
}

std::uint32_t TraceBuilder::intern(const Place& place) {
  const auto [entry, added] =
      place_ids_.try_emplace(place, static_cast<std::uint32_t>(tables_.places.size()));
  if (added) tables_.places.push_back(place);
  return entry->second;
}

void TraceBuilder::reserve(std::size_t events) {
  EditableEvents::each([events](const char*, auto& column) { column.reserve(events); }, events_);
}

void TraceBuilder::add(const Event& event, std::uint32_t correlation) {
  if (event.end < event.start) {
    ++tables_.lost.untimed;
    return;
  }
  require_room_for(std::ssize(events_.start) + 1);
  for (const auto& [key, field] : detail_fields) {
    if (constexpr Event plain; event.*field != plain.*field) facts_.push_back({size(), key, event.*field});
  }
  events_.start.push_back(event.start);
  events_.end.push_back(event.end);
  events_.bytes.push_back(event.bytes);
  events_.place.push_back(intern(event.place));
  events_.name.push_back(event.name);
  events_.step.push_back(event.step);
  events_.chunk.push_back(event.chunk);
  events_.call.push_back(correlation);
  events_.kind.push_back(event.kind);
  events_.source.push_back(event.source);
  events_.target.push_back(event.target);
}

void TraceBuilder::add_detail(std::uint32_t process, std::uint32_t correlation, Detail key,
                              std::int64_t value) {
  call_facts_.push_back({key_in(process, correlation), key, value});
}

void TraceBuilder::add_site(std::uint32_t process, std::uint32_t correlation, NameId site) {
  sites_.emplace_back(key_in(process, correlation), site);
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

void TraceBuilder::order_stream(Place stream, StreamOrder order) {
  tables_.stream_orders[{.process = stream.process, .stream = stream.stream}] = order;
}

void TraceBuilder::name_host(std::uint32_t process, std::uint32_t thread, std::string_view name) {
  tables_.host_names[{process, thread}] = name;
}

void TraceBuilder::identify(Place gpu_or_process, std::string_view identity) {
  if (!identity.empty())
    tables_.identities[{.process = gpu_or_process.process, .device = gpu_or_process.device}] =
        static_cast<std::int64_t>(XXH3_64bits(identity.data(), identity.size()));
}

void TraceBuilder::shift(EventSpan span, Nanoseconds by) {
  // Unsigned, so that a file's absurd times wrap round, and are then refused, instead of overflowing.
  for (std::vector<Nanoseconds>* times : {&events_.start, &events_.end}) {
    for (Nanoseconds& time : std::span(*times).subspan(span.first, span.count))
      time = static_cast<Nanoseconds>(static_cast<std::uint64_t>(time) + by);
  }
}

Nanoseconds TraceBuilder::earliest_start(EventSpan span) const {
  return span.count > 0 ? std::ranges::min(std::span(events_.start).subspan(span.first, span.count)) : 0;
}

Nanoseconds TraceBuilder::latest_end(EventSpan span) const {
  return span.count > 0 ? std::ranges::max(std::span(events_.end).subspan(span.first, span.count)) : 0;
}

void TraceBuilder::cover(Nanoseconds start, Nanoseconds end) {
  if (!covered_) covered_.emplace(start, end);
  covered_->first = std::min(covered_->first, start);
  covered_->second = std::max(covered_->second, end);
}

void TraceBuilder::sort_by_start() {
  const std::vector<EventId> order = order_by_start(events_);
  if (!facts_.empty()) {
    std::vector<EventId> moved_to(order.size());
    for (EventId id = 0; id < order.size(); ++id) moved_to[order[id]] = id;
    for (Fact& fact : facts_) fact.owner = moved_to[fact.owner];
  }
  reorder_columns(events_, order);
}

void TraceBuilder::index_calls() {
  calls_.reserve(std::ranges::count_if(events_.kind, is_call));
  for (EventId id = 0; id < size(); ++id) {
    if (is_call(events_.kind[id]) && events_.call[id] != 0)
      calls_.emplace_back(key_in(tables_.places[events_.place[id]].process, events_.call[id]), id);
  }
  sort_rows(calls_);
}

/// Where a runtime call and the driver call inside it share an id, this finds the outer one.
EventId TraceBuilder::find_call(std::uint64_t key) {
  // A process's calls are asked for nearly in order, so the search starts near its last answer.
  constexpr std::size_t near = 32;
  std::size_t& last = last_found_.at((key >> 32U) % last_found_.size());
  std::span within = std::span(calls_).subspan(last - std::min(last, near));
  within = within.first(std::min(within.size(), 2 * near));
  if (within.empty() || within.front().first >= key || within.back().first < key) within = calls_;
  last = within.data() - calls_.data() +
         (std::ranges::lower_bound(within, std::pair(key, EventId{0})) - within.begin());
  const auto found = calls_.begin() + static_cast<std::ptrdiff_t>(last);
  return found != calls_.end() && found->first == key ? found->second : none;
}

void TraceBuilder::join_calls() {
  for (const auto& [key, site] : sites_) {
    if (const EventId call = find_call(key); call != none) events_.step[call] = site;
  }
  for (EventId id = 0; id < size(); ++id) {
    const std::uint32_t process = tables_.places[events_.place[id]].process;
    const EventId call = is_gpu_work(events_.kind[id]) ? find_call(key_in(process, events_.call[id])) : none;
    events_.call[id] = call;
    if (call != none && events_.step[id] == 0) events_.step[id] = events_.step[call];
  }
  for (const Fact& fact : call_facts_) {
    if (const EventId call = find_call(fact.owner); call != none)
      facts_.push_back({call, fact.key, fact.value});
  }
}

void TraceBuilder::join_links() {
  std::vector<std::pair<EventId, std::size_t>> in_order;
  in_order.reserve(links_.size());
  for (std::size_t i = 0; i < links_.size(); ++i) {
    if (const EventId call = find_call(key_in(links_[i].stream.process, links_[i].correlation)); call != none)
      in_order.emplace_back(call, i);
  }
  sort_rows(in_order);
  facts_.reserve(facts_.size() + 2 * in_order.size());
  std::unordered_map<std::uint64_t, EventId> last_records;
  for (const auto& [call, index] : in_order) {
    const CallLink& link = links_[index];
    Place place = tables_.places[events_.place[call]];
    place.stream = link.stream.stream;
    events_.place[call] = intern(place);
    if (link.type == CallLink::Type::HostWaits) events_.kind[call] = EventKind::Sync;
    if (link.cuda_event == none) continue;
    const std::uint64_t event = key_in(place.process, link.cuda_event);
    if (link.type == CallLink::Type::Records) {
      last_records[event] = call;
    } else if (const auto record = last_records.find(event); record != last_records.end()) {
      facts_.push_back({call, Detail::Awaits, record->second});
    }
    facts_.push_back({call, Detail::CudaEvent, link.cuda_event});
  }
}

/// Some versions of NCCL give all their kernels one name. PyTorch's range around the launch, or NCCL's own,
/// has the operation.
void TraceBuilder::name_collectives() {
  std::vector<bool> is_of_nccl;
  std::ranges::transform(tables_.names, std::back_inserter(is_of_nccl), is_collective);
  if (std::ranges::count(is_of_nccl, true) < 2) return;
  std::vector<bool> is_named(size());
  for (const Fact& fact : facts_)
    is_named[fact.owner] = is_named[fact.owner] || fact.key == Detail::Collective;
  const auto thread_of = [this](EventId id) {
    return Place{tables_.places[events_.place[id]].process, tables_.places[events_.place[id]].thread};
  };
  std::map<Place, std::vector<EventId>> ranges;
  for (EventId id = 0; id < size(); ++id) {
    if (!is_of_nccl[events_.name[id]]) continue;
    if (events_.kind[id] == EventKind::Range) ranges[thread_of(id)].push_back(id);
    const EventId call = events_.call[id];
    if (events_.kind[id] != EventKind::Kernel || call == none || is_named[id]) continue;
    const std::vector<EventId>& own = ranges[thread_of(call)];
    // The outermost is the framework's, which knows best: to NCCL an all-to-all is a group of sends.
    constexpr int deepest = 4;
    EventId around = none;
    auto range = std::ranges::upper_bound(own, call);
    for (int i = 0; i < deepest && range != own.begin(); ++i) {
      if (events_.end[*--range] >= events_.end[call]) around = *range;
    }
    if (around != none) facts_.push_back({id, Detail::Collective, events_.name[around]});
  }
}

DetailColumns TraceBuilder::take_details() {
  sort_rows(facts_);
  DetailColumns details;
  DetailColumns::each([this](const char*, auto& column) { column.reserve(facts_.size()); }, details);
  for (const Fact& fact : facts_) {
    const bool has_key =
        !details.event.empty() && details.event.back() == fact.owner && details.key.back() == fact.key;
    const bool may_have_several = fact.key == Detail::PointsAt || fact.key >= Detail::Uploaded ||
                                  fact.key == Detail::Changed || fact.key == Detail::Unchanged;
    if (has_key && (!may_have_several || details.value.back() == fact.value)) continue;
    details.event.push_back(static_cast<EventId>(fact.owner));
    details.key.push_back(fact.key);
    details.value.push_back(fact.value);
  }
  return details;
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
    // Marks and calls are stamped on slightly different clocks, so a call goes by its middle.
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

void tell_processes_apart(TraceTables& tables) {
  std::map<std::string, std::set<std::uint32_t>> bearers;
  for (const Place& place : tables.places) {
    if (const auto name = tables.host_names.find({.process = place.process}); name != tables.host_names.end())
      bearers[name->second].insert(place.process);
  }
  for (const auto& [name, processes] : bearers) {
    if (processes.size() == 1) continue;
    for (const std::uint32_t process : processes)
      tables.host_names[{.process = process}] = name + ", process " + std::to_string(process);
  }
}

Trace TraceBuilder::finish() && {
  sort_by_start();
  index_calls();
  join_calls();
  join_links();
  calls_ = decltype(calls_)();  // Packing the columns needs the memory.
  apply_marks();
  name_collectives();
  tell_processes_apart(tables_);

  std::set<Place> streams;
  for (const Place& place : tables_.places)
    streams.insert({.process = place.process, .stream = place.stream});
  std::erase_if(tables_.stream_orders, [&](const auto& each) { return !streams.contains(each.first); });
  std::erase_if(tables_.device_names, [&](const auto& each) {
    return std::ranges::find(tables_.places, each.first, &Place::device) == tables_.places.end();
  });
  if (size() > 0) cover(events_.start.front(), latest_end(since(0)));
  if (covered_) {
    tables_.origin = covered_->first;
    shift(since(0), static_cast<Nanoseconds>(-static_cast<std::uint64_t>(covered_->first)));
    tables_.length = static_cast<Nanoseconds>(static_cast<std::uint64_t>(covered_->second) - covered_->first);
  }
  return Trace(std::move(tables_), std::move(events_), take_details());
}

}  // namespace copyscope
