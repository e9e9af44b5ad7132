#include "profiling/analysis/kernel_table.h"

#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// For each event that is a call, the name of the innermost range around it. It is empty if the trace has no
/// ranges.
NarrowColumn<NameId> ranges_around_calls(const Trace& trace) {
  const EventColumns& events = trace.columns();
  if (std::ranges::find(events.kind, EventKind::Range) == events.kind.end()) return {};
  std::map<Place, std::vector<EventId>> open;
  std::vector<std::vector<EventId>*> open_at_place;
  for (const Place& place : trace.tables().places)
    open_at_place.push_back(&open[{place.process, place.thread}]);
  const auto pass = [&](EventId id) -> NameId {
    if (events.kind[id] != EventKind::Range && !is_call(events.kind[id])) return 0;
    std::vector<EventId>& ranges = *open_at_place[events.place[id]];
    while (!ranges.empty() && events.end[ranges.back()] <= events.start[id]) ranges.pop_back();
    if (events.kind[id] != EventKind::Range) return ranges.empty() ? 0 : events.name[ranges.back()];
    ranges.push_back(id);
    return 0;
  };
  NarrowColumn<NameId> around;
  for (EventId id = 0; id < trace.size(); ++id) around.push_back(pass(id));
  return around;
}

void add_kernels(KernelTotals& sum, const KernelTotals& more) {
  const bool is_first = sum.count == 0;
  sum.shortest = is_first ? more.shortest : std::min(sum.shortest, more.shortest);
  sum.is_communication = more.is_communication && (is_first || sum.is_communication);
  if (is_first || more.longest > sum.longest)
    std::tie(sum.longest, sum.example) = std::pair(more.longest, more.example);
  sum.count += more.count;
  // The limit keeps the sum of absurd times from overflowing.
  sum.total = std::min(sum.total + more.total, end_of_any_run);
}

/// `tallies` has one for each of the trace's names. Those with the same `stem` become one row.
std::vector<KernelTotals> rows_of(const Trace& trace, const std::vector<KernelTotals>& tallies,
                                  std::string_view (*stem)(std::string_view)) {
  std::map<std::string_view, KernelTotals> named;
  for (NameId name = 0; name < tallies.size(); ++name) {
    if (tallies[name].count > 0) add_kernels(named[stem(trace.text(name))], tallies[name]);
  }
  std::vector<KernelTotals> rows;
  rows.reserve(named.size());
  for (const auto& [name, totals] : named) rows.emplace_back(totals).name = name;
  std::ranges::stable_sort(rows, std::greater(), &KernelTotals::total);
  return rows;
}

KernelTable tally_kernels(const Trace& trace, const Scope& scope, std::uint32_t process,
                          const NarrowColumn<NameId>& around) {
  const EventColumns& events = trace.columns();
  std::vector<KernelTotals> by_name(trace.tables().names.size());
  std::vector<KernelTotals> by_range(by_name.size());
  KernelTotals one{.count = 1};
  for (EventId id = 0; id < trace.size(); ++id) {
    if (events.kind[id] != EventKind::Kernel || (process != none && trace.place(id).process != process) ||
        !scope.holds(trace, id))
      continue;
    one.total = one.shortest = one.longest = scope.filter().read({events.start[id], events.end[id]}).length();
    one.example = id;
    one.is_communication = trace.is_communication(id);
    add_kernels(by_name[events.name[id]], one);
    add_kernels(by_range[around.empty() || events.call[id] == none ? 0 : around[events.call[id]]], one);
  }
  return {rows_of(trace, by_name, [](std::string_view name) { return name; }),
          rows_of(trace, by_range, range_stem)};
}

}  // namespace

KernelTable kernel_table(const Trace& trace, const Scope& scope, std::uint32_t process) {
  return tally_kernels(trace, scope, process, ranges_around_calls(trace));
}

std::vector<KernelTotals> kernels_by_name(const Trace& trace, const Scope& scope, std::uint32_t process) {
  return tally_kernels(trace, scope, process, {}).by_name;
}

std::string short_kernel_name(std::string_view name, std::size_t longest) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  // The arguments are the last bracket, which may hold others.
  int depth = 0;
  for (std::size_t i = name.size(); name.ends_with(')') && i-- > 1;) {
    if (name[i] == ')') ++depth;
    if (name[i] == '(') --depth;
    if (depth > 0) continue;
    name = name.substr(0, i);
    break;
  }
  return shortened(name, longest);
}

}  // namespace copyscope
