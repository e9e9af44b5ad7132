#include "profiling/structure/collectives.h"

#include <cctype>
#include <limits>
#include <set>

#include "profiling/base/statistics.h"

namespace copyscope {
namespace {

/// Kernels of one collective may miss each other by this much, as the clocks of two GPUs differ a little.
constexpr Nanoseconds meeting_slack = 20 * microsecond;

/// Empty if the name has none of the words for an operation.
std::string_view operation_in(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name.substr(0, name.find_first_of("(<", 1))) {
    if (std::isalpha(letter) != 0) letters += static_cast<char>(std::tolower(letter));
  }
  // A word that lies within another comes after it.
  constexpr std::array<std::pair<const char*, std::string_view>, 11> words{
      {{"allreduce", "all_reduce"},
       {"allgather", "all_gather"},
       {"reducescatter", "reduce_scatter"},
       {"alltoall", "all_to_all"},
       {"broadcast", "broadcast"},
       {"reduce", "reduce"},
       {"gather", "gather"},
       {"scatter", "scatter"},
       {"barrier", "barrier"},
       {"send", "send_recv"},
       {"recv", "send_recv"}}};
  for (const auto& [word, operation] : words) {
    if (letters.find(word) != std::string::npos) return operation;
  }
  return "";
}

std::string_view operation_named(const Trace& trace, NameId collective, NameId kernel) {
  for (const NameId name : {collective, kernel}) {
    if (const std::string_view operation = operation_in(trace.text(name)); !operation.empty())
      return operation;
  }
  return "collective";
}

/// Takes the kernel that ends first, and finds its partners among the next kernels of the other members.
class Matcher {
 public:
  Matcher(const Trace& trace, const std::vector<KernelSeries>& series, bool is_one_group)
      : events_(trace.columns()),
        series_(series),
        next_(series.size()),
        is_one_group_(is_one_group || series.size() == 2) {
    std::set<std::uint32_t> devices;
    for (const KernelSeries& each : series)
      takes_turns_ = takes_turns_ || !devices.insert(each.member.device).second;
  }

  void add_meetings(std::vector<Meeting>& meetings) {
    std::vector<std::size_t> partners;
    while (gather(partners)) {
      Meeting meeting;
      for (const std::size_t member : partners)
        meeting.kernels.push_back(series_[member].kernels[next_[member]++]);
      std::ranges::sort(meeting.kernels);
      if (partners.size() > 1) meetings.push_back(std::move(meeting));
    }
  }

 private:
  EventId head(std::size_t member) const { return series_[member].kernels[next_[member]]; }

  /// Returns whether any kernel is left.
  bool gather(std::vector<std::size_t>& partners) const {
    partners.clear();
    Nanoseconds end = std::numeric_limits<Nanoseconds>::max();
    for (std::size_t member = 0; member < series_.size(); ++member) {
      if (next_[member] == series_[member].kernels.size()) continue;
      partners.push_back(member);
      end = std::min(end, events_.end[head(member)]);
    }
    std::erase_if(partners,
                  [&](std::size_t member) { return events_.start[head(member)] > end + meeting_slack; });
    if (!is_one_group_ && !partners.empty()) keep_those_that_end_together(partners, end);
    return !partners.empty();
  }

  /// Where the trace does not name the groups, several may be at work at once. The kernels of one end about
  /// together.
  void keep_those_that_end_together(std::vector<std::size_t>& partners, Nanoseconds first_end) const {
    // Ranks that share a GPU get it in turns of a few milliseconds.
    const Nanoseconds least = takes_turns_ ? 5 * millisecond : 100 * microsecond;
    std::ranges::sort(partners, {},
                      [&](std::size_t member) { return std::pair(events_.end[head(member)], member); });
    Nanoseconds last_start = events_.start[head(partners.front())];
    std::size_t kept = 1;
    for (; kept < partners.size(); ++kept) {
      const EventId kernel = head(partners[kept]);
      last_start = std::max(last_start, events_.start[kernel]);
      if (events_.end[kernel] - first_end > least + (first_end - last_start) / 4) break;
    }
    partners.resize(kept);
  }

  const EventColumns& events_;
  const std::vector<KernelSeries>& series_;
  std::vector<std::size_t> next_;  ///< For each member.
  bool is_one_group_;
  bool takes_turns_ = false;
};

}  // namespace

std::string operation_of(const Trace& trace, EventId kernel) {
  const Event event = trace.event(kernel);
  return std::string(operation_named(trace, event.collective, event.name));
}

double bus_factor(std::string_view operation, std::int64_t group_size) {
  const double others = ratio(group_size - 1, group_size);
  if (operation == "all_reduce") return 2 * others;
  return operation == "broadcast" || operation == "reduce" || operation == "send_recv" ? 1 : others;
}

std::map<SeriesKey, std::vector<KernelSeries>> communication_series(const Trace& trace) {
  if (!trace.may_communicate()) return {};
  std::map<SeriesKey, std::map<Place, std::vector<EventId>>> found;
  std::map<std::array<NameId, 3>, std::map<Place, std::vector<EventId>>*> by_names;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!trace.is_communication(id)) continue;
    const Event event = trace.event(id);
    auto*& members = by_names[{event.group, event.collective, event.name}];
    if (members == nullptr)
      members = &found[{trace.text(event.group),
                        std::string(operation_named(trace, event.collective, event.name))}];
    (*members)[{.process = event.place.process, .device = event.place.device}].push_back(id);
  }
  std::map<SeriesKey, std::vector<KernelSeries>> all;
  for (auto& [key, members] : found) {
    std::vector<KernelSeries>& series = all[key];
    for (auto& [member, kernels] : members) series.push_back({member, std::move(kernels)});
  }
  return all;
}

Collectives::Collectives(const Trace& trace) {
  for (const auto& [key, series] : communication_series(trace)) {
    // Each send has one partner, whatever its group.
    const bool is_one_group = !key.first.empty() && key.second != "send_recv";
    if (series.size() > 1) Matcher(trace, series, is_one_group).add_meetings(meetings_);
  }
  std::ranges::sort(meetings_, {}, &Meeting::last);
  for (std::uint32_t number = 0; number < meetings_.size(); ++number) {
    for (const EventId kernel : meetings_[number].kernels) meeting_of_.emplace_back(kernel, number);
  }
  std::ranges::sort(meeting_of_);
  if (meetings_.empty()) return;
  find_traced_times(trace);
  if (all_traced_ != all_time) find_usual_moving(trace);
  const auto counts = [&](const Meeting& each) {
    return all_traced_.holds(trace.columns().start[each.last()]);
  };
  const auto is_short = [&](const Meeting& each) {
    return counts(each) &&
           trace.detail(each.last(), Detail::GroupSize).value_or(0) > std::ssize(each.kernels) &&
           operation_of(trace, each.last()) != "send_recv";
  };
  lacks_partners_ = 2 * std::ranges::count_if(meetings_, is_short) > std::ranges::count_if(meetings_, counts);
}

void Collectives::find_traced_times(const Trace& trace) {
  const EventColumns& events = trace.columns();
  constexpr Interval unseen{all_time.end, all_time.start};
  std::vector<Interval> of_places(trace.tables().places.size(), unseen);
  std::set<std::uint32_t> communicating;
  Nanoseconds first_end = all_time.end;
  Nanoseconds last_start = all_time.start;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_call(events.kind[id]) && !is_gpu_work(events.kind[id])) continue;
    Interval& own = of_places[events.place[id]];
    own = {std::min(own.start, events.start[id]), std::max(own.end, events.end[id])};
    if (!trace.is_communication(id)) continue;
    communicating.insert(trace.place(id).process);
    first_end = std::min(first_end, events.end[id]);
    last_start = events.start[id];
  }
  for (std::size_t place = 0; place < of_places.size(); ++place) {
    const std::uint32_t process = trace.tables().places[place].process;
    if (!communicating.contains(process)) continue;
    Interval& own = traced_.try_emplace(process, unseen).first->second;
    own = {std::min(own.start, of_places[place].start), std::max(own.end, of_places[place].end)};
  }
  for (auto& [process, own] : traced_) {
    if (own.start <= first_end) own.start = all_time.start;
    if (own.end >= last_start) own.end = all_time.end;
    all_traced_ = {std::max(all_traced_.start, own.start), std::min(all_traced_.end, own.end)};
  }
  if (all_traced_.length() <= 0) all_traced_ = all_time;
}

void Collectives::find_usual_moving(const Trace& trace) {
  const EventColumns& events = trace.columns();
  std::map<std::pair<NameId, Bytes>, std::vector<Nanoseconds>> times;
  for (const auto& [kernel, meeting] : meeting_of_) {
    if (const Nanoseconds from = moving_from(trace, kernel); all_traced_.holds(from))
      times[{events.name[kernel], events.bytes[kernel]}].push_back(events.end[kernel] - from);
  }
  for (auto& [sort, each] : times) usual_moving_[sort] = median_of(std::move(each));
}

Interval Collectives::traced(std::uint32_t process) const {
  const auto found = traced_.find(process);
  return found == traced_.end() ? all_time : found->second;
}

Nanoseconds Collectives::likely_moving(const Trace& trace, EventId kernel) const {
  const EventColumns& events = trace.columns();
  const Nanoseconds from = moving_from(trace, kernel);
  const auto usual = usual_moving_.find({events.name[kernel], events.bytes[kernel]});
  const Nanoseconds seen = events.end[kernel] - from;
  return all_traced_.holds(from) || usual == usual_moving_.end() ? seen : std::min(seen, usual->second);
}

std::uint32_t Collectives::meeting_of(EventId kernel) const {
  const auto found = std::ranges::lower_bound(meeting_of_, std::pair(kernel, 0U));
  return found != meeting_of_.end() && found->first == kernel ? found->second : none;
}

Nanoseconds Collectives::moving_from(const Trace& trace, EventId kernel) const {
  const std::uint32_t meeting = meeting_of(kernel);
  const EventColumns& events = trace.columns();
  return std::min(events.end[kernel], events.start[meeting == none ? kernel : meetings_[meeting].last()]);
}

}  // namespace copyscope
