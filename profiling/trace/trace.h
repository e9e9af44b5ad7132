#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "profiling/base/narrow_column.h"
#include "profiling/trace/calls.h"
#include "profiling/trace/event.h"

namespace copyscope {

/// Room for the calls, the work and the overheads of a run at the limit of operations.
constexpr std::int64_t most_events_in_trace = 64'000'000;
/// Throws an Error past that limit.
void require_room_for(std::int64_t events);

/// One entry an event in each column, in order of start.
template <template <class> class Column>
struct EventColumnsOf {
  Column<Nanoseconds> start;
  Column<Nanoseconds> end;
  Column<Bytes> bytes;
  Column<std::uint32_t> place;  ///< Index into TraceTables::places.
  Column<NameId> name;
  Column<NameId> step;
  Column<std::uint32_t> chunk;
  Column<EventId> call;  ///< The call that issued this GPU work, or `none`.
  std::vector<EventKind> kind;
  std::vector<MemoryKind> source;
  std::vector<MemoryKind> target;

  bool operator==(const EventColumnsOf&) const = default;

  /// Calls `visit(name, column...)` with each column of one or more sets of them. Session files store them
  /// under these names.
  template <class Visitor, class... Sets>
  static void each(const Visitor& visit, Sets&... sets) {
    visit("start", sets.start...);
    visit("end", sets.end...);
    visit("bytes", sets.bytes...);
    visit("place", sets.place...);
    visit("name", sets.name...);
    visit("step", sets.step...);
    visit("chunk", sets.chunk...);
    visit("call", sets.call...);
    visit("kind", sets.kind...);
    visit("source", sets.source...);
    visit("target", sets.target...);
  }
};

template <class Value>
using PlainColumn = std::vector<Value>;
/// While a trace is built or changed. They take 47 bytes an event.
using EditableEvents = EventColumnsOf<PlainColumn>;
/// As a trace keeps them, in 10 to 20.
using EventColumns = EventColumnsOf<NarrowColumn>;

EditableEvents editable_copy(const EventColumns& events);

/// One entry a Detail in each column, in order of event and then of key.
struct DetailColumns {
  std::vector<EventId> event;
  std::vector<Detail> key;
  std::vector<std::int64_t> value;

  bool operator==(const DetailColumns&) const = default;

  /// As EventColumns::each.
  template <class Visitor, class Set>
  static void each(const Visitor& visit, Set& set) {
    visit("detail_event", set.event);
    visit("detail_key", set.key);
    visit("detail_value", set.value);
  }
};

/// Records that a trace lacks, by cause.
struct LostRecords {
  std::int64_t dropped = 0;  ///< The tracer had no room for them.
  std::int64_t untimed = 0;  ///< They came without valid times.

  std::int64_t total() const { return dropped + untimed; }
  bool operator==(const LostRecords&) const = default;
};

/// Everything about a trace but its events.
struct TraceTables {
  Nanoseconds length = 0;  ///< No event ends later.
  std::vector<std::string> names{""};
  std::vector<Place> places;
  std::map<std::uint32_t, std::string> device_names;
  std::map<Place, std::string> stream_names;   ///< Keyed by process and stream alone.
  std::map<Place, StreamOrder> stream_orders;  ///< Keyed as their names are.
  std::map<Place, std::string> host_names;     ///< Of threads and, where the key has no thread, of processes.
  LostRecords lost;
  // These let the traces of a job's ranks be joined.
  Nanoseconds origin = 0;  ///< What its source's clock read at its start.
  /// Hashes of what the source knows a GPU by, keyed by process and device, and a machine, keyed by process.
  std::map<Place, std::int64_t> identities;

  bool operator==(const TraceTables&) const = default;

  /// The rank that a process's name states.
  std::optional<std::uint32_t> rank_of(std::uint32_t process) const;
};

/// The name of a process that is a job's rank: "Rank 3".
std::string rank_name(std::int64_t rank);

/// What happened, in nanoseconds from its own start. Immutable, so any thread may read it.
class Trace {
 public:
  Trace() = default;
  /// Throws an Error if the columns are out of order or point outside the tables.
  Trace(TraceTables tables, EventColumns columns, DetailColumns details = {});
  Trace(TraceTables tables, EditableEvents events, DetailColumns details = {});

  EventId size() const { return static_cast<EventId>(columns_.start.size()); }
  Nanoseconds length() const { return tables_.length; }
  const TraceTables& tables() const { return tables_; }
  const EventColumns& columns() const { return columns_; }

  const DetailColumns& details() const { return details_; }

  Event event(EventId id) const;
  std::optional<std::int64_t> detail(EventId id, Detail key) const;
  /// For a key of which an event may have several.
  std::vector<std::int64_t> details(EventId id, Detail key) const;
  /// How many events start before `time`.
  EventId started_before(Nanoseconds time) const;
  const Place& place(EventId id) const { return tables_.places[columns_.place[id]]; }
  const std::string& text(NameId name) const { return tables_.names[name]; }
  /// What a call does. `call` must be one.
  const CallTraits& traits(EventId call) const { return traits_[columns_.name[call]]; }
  /// Whether it is a kernel of NCCL or RCCL. All other kernels are compute.
  bool is_communication(EventId id) const {
    return may_communicate_ && columns_.kind[id] == EventKind::Kernel && collectives_[columns_.name[id]] != 0;
  }
  /// Whether any of its names is that of such a kernel.
  bool may_communicate() const { return may_communicate_; }
  bool is_pageable(EventId id) const {
    return columns_.source[id] == MemoryKind::Pageable || columns_.target[id] == MemoryKind::Pageable;
  }

  /// Empty where it is unknown.
  std::string device_name(std::uint32_t device) const;
  /// The experiment's name for the stream, or else the tracer's number.
  std::string stream_name(Place place) const;
  std::optional<StreamOrder> stream_order(Place place) const;
  /// Of a thread or, with none, of a process. Empty where it is unknown.
  std::string host_name(std::uint32_t process, std::uint32_t thread = none) const;
  /// The GPU work that a call issued.
  std::vector<EventId> work_of(EventId call) const;

  bool operator==(const Trace&) const = default;

  /// Gives up its parts, for a changed trace to be made of them.
  std::tuple<TraceTables, EventColumns, DetailColumns> take_apart() && {
    return {std::move(tables_), std::move(columns_), std::move(details_)};
  }

 private:
  /// The position of an event's first detail, or of the first of a later event.
  std::size_t first_detail(EventId id) const;

  TraceTables tables_;
  EventColumns columns_;
  DetailColumns details_;
  static constexpr std::size_t detail_block = 64;
  std::vector<std::ptrdiff_t> first_details_;  ///< Where the details of each block of that many events begin.
  std::vector<CallTraits> traits_;             ///< For each name.
  std::vector<std::uint8_t> collectives_;      ///< For each name, 1 if it is a communication kernel's.
  bool may_communicate_ = false;
};

}  // namespace copyscope
