#include "profiling/trace/sampled.h"

#include <array>
#include <unordered_map>

#include <boost/container_hash/hash.hpp>

namespace copyscope {
namespace {

/// Calls of one thread in a row that have one name, and work of one kind and name.
struct Row {
  std::size_t token = 0;
  std::vector<EventId> calls{};  ///< Those that can have a site.
};

class SiteGuesser {
 public:
  explicit SiteGuesser(const Trace& trace)
      : trace_(trace), events_(trace.columns()), work_(trace.size(), none) {
    for (EventId id = trace.size(); id-- > 0;) {
      if (events_.call[id] != none) work_[events_.call[id]] = id;
    }
  }

  /// The calls that have no site, each with the one that it should get.
  std::vector<std::pair<EventId, NameId>> guess() && {
    each_call([this](EventId call, const Keys& keys) {
      if (events_.step[call] == 0) return;
      for (const std::size_t key : keys) {
        NameId& site = sites_.try_emplace(key, events_.step[call]).first->second;
        if (site != events_.step[call]) site = 0;
      }
    });
    std::vector<std::pair<EventId, NameId>> guesses;
    each_call([&](EventId call, const Keys& keys) {
      if (events_.step[call] != 0) return;
      const auto* const key =
          std::ranges::find_if(keys, [this](std::size_t each) { return sites_.contains(each); });
      if (key != keys.end()) guesses.emplace_back(call, sites_[*key]);
    });
    return guesses;
  }

 private:
  using Keys = std::array<std::size_t, 6>;  ///< The most telling first.
  /// A thread's latest rows, the oldest first. The calls of a row are visited once the next has begun.
  using Recent = std::array<Row, 16>;

  template <class... Parts>
  static std::size_t hash_of(const Parts&... parts) {
    return boost::hash_value(std::tuple(parts...));
  }

  bool has_site(EventId call) const {
    const CallTraits& traits = trace_.traits(call);
    return traits.copies() || traits.syncs() || traits.manages_memory() || traits.kind == CallKind::Set;
  }

  template <class Visitor>
  void visit_row(const Recent& rows, std::size_t next, const Visitor& visit) const {
    // The settings reach back over all the rows, over half of them and over three.
    std::array<std::size_t, 3> settings{next, next, next};
    for (std::size_t back = 1; back <= rows.size(); ++back) {
      const std::size_t token = rows.at(rows.size() - back).token;
      boost::hash_combine(settings[0], token);
      if (back <= rows.size() / 2) boost::hash_combine(settings[1], token);
      if (back <= 3) boost::hash_combine(settings[2], token);
    }
    for (std::size_t i = 0; i < rows.back().calls.size(); ++i) {
      const EventId call = rows.back().calls[i];
      const Bytes bytes = work_[call] == none ? 0 : events_.bytes[work_[call]];
      visit(call,
            {hash_of(settings[0], i, bytes), hash_of(settings[1], i, bytes), hash_of(settings[2], i, bytes),
             hash_of(settings[2], i), hash_of(settings[2], -1, bytes), settings[2]});
    }
  }

  template <class Visitor>
  void each_call(const Visitor& visit) const {
    std::map<std::uint32_t, Recent> threads;
    for (EventId id = 0; id < trace_.size(); ++id) {
      const EventId work = work_[id];
      if (!is_call(events_.kind[id]) || (work == none && !has_site(id))) continue;
      // A graph is the same call whether or not its nodes were traced.
      const bool says_more = work != none && trace_.traits(id).kind != CallKind::GraphLaunch;
      const std::size_t token =
          says_more ? hash_of(events_.name[id], events_.kind[work], events_.name[work]) : events_.name[id];
      Recent& rows = threads[trace_.place(id).thread];
      if (token != rows.back().token) {
        visit_row(rows, token, visit);
        std::ranges::rotate(rows, rows.begin() + 1);
        rows.back().token = token;
        rows.back().calls.clear();
      }
      if (has_site(id)) rows.back().calls.push_back(id);
    }
    for (const auto& [thread, rows] : threads) visit_row(rows, 0, visit);
  }

  const Trace& trace_;
  const EventColumns& events_;
  std::vector<EventId> work_;                      ///< The first of each call.
  std::unordered_map<std::size_t, NameId> sites_;  ///< For each key. It is 0 if its calls have several.
};

}  // namespace

Trace with_sites_of_lookalikes(Trace trace) {
  EventId sited = 0;
  while (sited < trace.size() && trace.columns().step[sited] == 0) ++sited;
  if (sited == trace.size()) return trace;
  const std::vector<std::pair<EventId, NameId>> guesses = SiteGuesser(trace).guess();
  auto [tables, events, details] = std::move(trace).take_apart();
  std::vector<NameId> sites = events.step.to_vector();
  for (const auto& [call, site] : guesses) sites[call] = site;
  for (std::size_t id = 0; id < sites.size(); ++id) {
    if (events.call[id] != none) sites[id] = sites[events.call[id]];
  }
  events.step = NarrowColumn<NameId>(sites);
  return {std::move(tables), std::move(events), std::move(details)};
}

IntervalSet reading_pauses(const Trace& trace) {
  const std::vector<std::string>& names = trace.tables().names;
  const auto reading = static_cast<NameId>(std::ranges::find(names, reading_back) - names.begin());
  const EventColumns& events = trace.columns();
  IntervalSet pauses;
  Nanoseconds counted_until = 0;  // The GPUs work until then, or that time is among the pauses already.
  Nanoseconds read_until = 0;
  const auto count_until = [&](Nanoseconds time) {
    if (std::min(time, read_until) > counted_until) pauses.add({counted_until, std::min(time, read_until)});
    counted_until = std::max(counted_until, time);
  };
  for (EventId id = 0; id < trace.size() && reading < names.size(); ++id) {
    const bool reads = events.kind[id] == EventKind::Overhead && events.name[id] == reading;
    if (!reads && !is_gpu_work(events.kind[id])) continue;
    count_until(events.start[id]);
    Nanoseconds& until = reads ? read_until : counted_until;
    until = std::max(until, events.end[id]);
  }
  count_until(read_until);
  return pauses;
}

Trace without_time(Trace trace, const IntervalSet& pauses) {
  if (pauses.intervals().empty()) return trace;
  const TimeFilter paused(pauses);
  auto [tables, events, details] = std::move(trace).take_apart();
  for (NarrowColumn<Nanoseconds>* column : {&events.start, &events.end}) {
    std::vector<Nanoseconds> times = column->to_vector();
    for (Nanoseconds& time : times) time -= paused.clock(time);
    *column = NarrowColumn<Nanoseconds>(times);
  }
  tables.length -= paused.clock(tables.length);
  return {std::move(tables), std::move(events), std::move(details)};
}

}  // namespace copyscope
