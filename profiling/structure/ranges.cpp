#include "profiling/structure/ranges.h"

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/base/text.h"
#include "profiling/structure/coverage.h"

namespace copyscope {

std::vector<RangeGroup> range_groups(const Trace& trace, std::uint32_t process) {
  const EventColumns& events = trace.columns();
  std::map<std::string_view, std::pair<std::int64_t, Union>> stems;
  std::vector<std::pair<std::int64_t, Union>*> of_name(trace.tables().names.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    if (events.kind[id] != EventKind::Range || events.name[id] == 0 ||
        (process != none && trace.place(id).process != process))
      continue;
    auto*& tally = of_name[events.name[id]];
    if (tally == nullptr) tally = &stems[range_stem(trace.text(events.name[id]))];
    ++tally->first;
    tally->second.add({events.start[id], events.end[id]});
  }
  std::vector<RangeGroup> groups;
  groups.reserve(stems.size());
  for (const auto& [stem, tally] : stems)
    groups.push_back({std::string(stem), tally.first, tally.second.length});
  std::ranges::stable_sort(groups, std::greater(), &RangeGroup::time);
  return groups;
}

std::vector<EventId> ranges_called(const Trace& trace, std::string_view name) {
  const EventColumns& events = trace.columns();
  for (const bool exactly : {true, false}) {
    std::vector<bool> wanted;
    for (const std::string& each : trace.tables().names)
      wanted.push_back(exactly ? each == name || range_stem(each) == name : names_range(trim(name), each));
    std::vector<EventId> found;
    for (EventId id = 0; id < trace.size(); ++id) {
      if (events.kind[id] == EventKind::Range && wanted[events.name[id]] && events.end[id] > events.start[id])
        found.push_back(id);
    }
    if (!found.empty()) return found;
  }
  constexpr std::size_t most_offered = 12;
  std::vector<std::string> names;
  for (const RangeGroup& group : range_groups(trace)) names.push_back(group.name);
  const auto holder = std::ranges::find_if(names, [&](const std::string& each) {
    return lower(each).find(lower(trim(name))) != std::string::npos;
  });
  if (holder != names.end() && !trim(name).empty())
    throw bad_input(fmt::format("There is no range called {}. Did you mean {}?", in_quotes(name),
                                shell_word(*holder) == *holder ? in_quotes(*holder) : shell_word(*holder)));
  // All are searched for a near miss, but only the longest are listed.
  std::string advice = suggestion(name, names);
  if (!advice.starts_with("Did you") && names.size() > most_offered)
    advice = suggestion(name, {names.begin(), names.begin() + most_offered}) + " There are shorter ones too.";
  throw bad_input(
      fmt::format("There is no range called {}. {}", in_quotes(name),
                  names.empty() ? "This run has no ranges: a program names them with NVTX." : advice));
}

}  // namespace copyscope
