#include "profiling/trace/merge.h"

#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "profiling/base/error.h"
#include "profiling/base/parallel.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

/// A part that has been taken apart, with what its numbers become.
struct Source {
  TraceTables tables;
  EventColumns events;
  DetailColumns details;
  std::map<Place, std::uint32_t> devices;
  Nanoseconds shift = 0;
  std::vector<NameId> names{};
  std::uint32_t first_place = 0;
  std::vector<EventId> moved_to{};

  std::uint32_t device(std::uint32_t process, std::uint32_t own) const {
    const auto found = devices.find({.process = process, .device = own});
    return found == devices.end() ? own : found->second;
  }
};

class Merger {
 public:
  explicit Merger(std::vector<TracePart> parts) {
    std::optional<Nanoseconds> origin;
    for (const TracePart& part : parts) {
      if (part.trace.length() > 0 || part.trace.size() > 0)
        origin = std::min(origin.value_or(part.start), part.start);
      count_ += part.trace.size();
    }
    require_room_for(count_);
    tables_.origin = origin.value_or(0);
    for (TracePart& part : parts) {
      const bool is_empty = part.trace.length() == 0 && part.trace.size() == 0;
      auto [tables, events, details] = std::move(part.trace).take_apart();
      // A part that is absurdly far away makes a trace that is refused as too long.
      constexpr std::uint64_t farthest = std::uint64_t{1} << 60U;
      const std::uint64_t shift = is_empty ? 0 : static_cast<std::uint64_t>(part.start) - tables_.origin;
      sources_.push_back({std::move(tables), std::move(events), std::move(details), std::move(part.devices),
                          static_cast<Nanoseconds>(std::min(shift, farthest))});
    }
  }

  Trace finish() && {
    for (Source& source : sources_) add_tables(source);
    tell_processes_apart(tables_);
    put_in_order();
    DetailColumns details = merge_details();
    return {std::move(tables_), merge_events(), std::move(details)};
  }

 private:
  struct Origin {
    std::uint32_t source = 0;
    EventId event = 0;
  };

  void add_tables(Source& source) {
    const TraceTables& own = source.tables;
    for (const std::string& name : own.names) {
      const auto [entry, added] = name_ids_.try_emplace(name, tables_.names.size());
      if (added) tables_.names.push_back(name);
      source.names.push_back(entry->second);
    }
    std::map<std::uint32_t, std::uint32_t> processes;
    const auto moved = [&](Place place) {
      if (place.device != none) place.device = source.device(place.process, place.device);
      const auto [entry, added] = processes.try_emplace(place.process, place.process);
      while (added && !taken_.insert(entry->second).second) ++entry->second;
      place.process = entry->second;
      return place;
    };
    source.first_place = static_cast<std::uint32_t>(tables_.places.size());
    for (const Place& place : own.places) {
      const std::uint32_t device = tables_.places.emplace_back(moved(place)).device;
      if (const auto name = own.device_names.find(place.device); name != own.device_names.end())
        tables_.device_names[device] = name->second;
    }
    for (const auto& [place, name] : own.stream_names) tables_.stream_names[moved(place)] = name;
    for (const auto& [place, order] : own.stream_orders) tables_.stream_orders[moved(place)] = order;
    for (const auto& [place, name] : own.host_names) tables_.host_names[moved(place)] = name;
    for (const auto& [place, identity] : own.identities) {
      // The number of a GPU that its process never used may now be another's.
      if (place.device == none || source.devices.contains(place)) tables_.identities[moved(place)] = identity;
    }
    tables_.lost.dropped += own.lost.dropped;
    tables_.lost.untimed += own.lost.untimed;
    tables_.length = std::max(tables_.length, source.shift + own.length);
  }

  /// Moments that cut the events into slices which are small enough to be sorted in the cache.
  std::vector<Nanoseconds> slice_ends() const {
    constexpr std::size_t between_samples = 256;
    constexpr std::size_t samples_in_slice = 128;
    std::vector<Nanoseconds> samples;
    for (const Source& source : sources_) {
      for (std::size_t id = 0; id < source.events.start.size(); id += between_samples)
        samples.push_back(source.events.start[id] + source.shift);
    }
    std::ranges::sort(samples);
    std::vector<Nanoseconds> ends{0};
    for (std::size_t i = samples_in_slice; i < samples.size(); i += samples_in_slice)
      ends.push_back(samples[i]);
    ends.push_back(tables_.length + 1);
    return ends;
  }

  void put_in_order() {
    order_.resize(count_);
    for (Source& source : sources_) source.moved_to.resize(source.events.start.size());
    const std::vector<Nanoseconds> ends = slice_ends();
    parallel_for(ends.size() - 1, [&](std::size_t slice) {
      std::vector<std::pair<Nanoseconds, Origin>> within;
      std::size_t next = 0;
      for (std::uint32_t number = 0; number < sources_.size(); ++number) {
        const Source& source = sources_[number];
        const NarrowColumn<Nanoseconds>& starts = source.events.start;
        auto id = static_cast<EventId>(
            starts.partition_point([&](Nanoseconds start) { return start + source.shift < ends[slice]; }));
        next += id;
        for (; id < starts.size() && starts[id] + source.shift < ends[slice + 1]; ++id)
          within.push_back({starts[id] + source.shift, {number, id}});
      }
      std::ranges::stable_sort(within, {}, [](const auto& each) { return each.first; });
      for (const auto& [start, origin] : within) {
        sources_[origin.source].moved_to[origin.event] = static_cast<EventId>(next);
        order_[next++] = origin;
      }
    });
  }

  /// Fills one column, and frees what it was made of.
  template <class Column, class Change>
  std::function<void()> mover(EventColumns& all, Column EventColumns::* column, Change change) {
    return [this, &all, column, change] {
      // The sources are read in turns, which is faster from plain values than from hundreds of blocks.
      using Values = std::vector<typename Column::value_type>;
      std::vector<Values> values(sources_.size());
      for (std::size_t i = 0; i < sources_.size(); ++i) {
        const Column own = std::exchange(sources_[i].events.*column, {});
        values[i].resize(own.size());
        for (std::size_t event = 0; event < own.size(); ++event)
          values[i][event] = change(sources_[i], own[event]);
      }
      Values merged;
      merged.reserve(order_.size());
      for (const auto [source, event] : order_) merged.push_back(values[source][event]);
      all.*column = Column(std::move(merged));
    };
  }

  EventColumns merge_events() {
    const auto same = [](const Source&, auto value) { return value; };
    const auto time = [](const Source& source, Nanoseconds own) { return own + source.shift; };
    const auto name = [](const Source& source, NameId own) { return source.names[own]; };
    EventColumns all;
    const std::array moves{
        mover(all, &EventColumns::start, time),
        mover(all, &EventColumns::end, time),
        mover(all, &EventColumns::bytes, same),
        mover(all, &EventColumns::place,
              [](const Source& source, std::uint32_t own) { return source.first_place + own; }),
        mover(all, &EventColumns::name, name),
        mover(all, &EventColumns::step, name),
        mover(all, &EventColumns::chunk, same),
        mover(all, &EventColumns::call,
              [](const Source& source, EventId own) { return own == none ? none : source.moved_to[own]; }),
        mover(all, &EventColumns::kind, same),
        mover(all, &EventColumns::source, same),
        mover(all, &EventColumns::target, same)};
    parallel_for(moves.size(), [&](std::size_t column) { moves.at(column)(); });
    return all;
  }

  DetailColumns merge_details() const {
    DetailColumns all;
    std::vector<std::size_t> taken(sources_.size());
    for (EventId id = 0; id < order_.size(); ++id) {
      const auto [number, event] = order_[id];
      const Source& source = sources_[number];
      const DetailColumns& own = source.details;
      for (std::size_t& i = taken[number]; i < own.event.size() && own.event[i] == event; ++i) {
        std::int64_t value = own.value[i];
        if (own.key[i] == Detail::Awaits) value = source.moved_to[value];
        if (is_name(own.key[i])) value = source.names[value];
        if (own.key[i] == Detail::FromDevice || own.key[i] == Detail::ToDevice)
          value = source.device(source.tables.places[source.events.place[event]].process,
                                static_cast<std::uint32_t>(value));
        all.event.push_back(id);
        all.key.push_back(own.key[i]);
        all.value.push_back(value);
      }
    }
    return all;
  }

  std::vector<Source> sources_;
  std::int64_t count_ = 0;
  TraceTables tables_;
  std::unordered_map<std::string, NameId> name_ids_{{"", 0}};
  std::set<std::uint32_t> taken_;  ///< The numbers of processes.
  std::vector<Origin> order_;      ///< For each event of the whole.
};

}  // namespace

Trace merge_traces(std::vector<TracePart> parts) {
  const auto stays = [](const auto& device) { return device.first.device == device.second; };
  if (parts.size() == 1 && std::ranges::all_of(parts.front().devices, stays))
    return std::move(parts.front().trace);
  return Merger(std::move(parts)).finish();
}

}  // namespace copyscope
