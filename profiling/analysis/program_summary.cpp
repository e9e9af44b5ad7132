#include "profiling/analysis/program_summary.h"

#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

using IterationTally = std::map<std::pair<IterationDifference::Sort, std::string_view>, IterationDifference>;

IterationTally tally_iteration(const Structure& structure, const Loop& loop, std::size_t iteration) {
  using Sort = IterationDifference::Sort;
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const Dependencies& graph = structure.dependencies();
  const ProcessStructure& process = structure.lead();
  IterationTally tally;
  std::map<const IterationDifference*, Nanoseconds> longest;
  const auto add = [&](Sort sort, std::string_view name, EventId id, Nanoseconds time) {
    IterationDifference& own = tally[{sort, name}];
    ++own.count;
    own.time += time;
    if (time >= longest[&own]) std::tie(own.longest, longest[&own]) = std::pair(id, time);
  };
  Nanoseconds reached = loop.issued[iteration];
  const std::size_t end = process.calls_before(trace, loop.issued[iteration + 1]);
  for (std::size_t i = process.calls_before(trace, reached); i < end; ++i) {
    const EventId call = process.calls[i];
    const std::string& name = trace.text(events.name[call]);
    if (events.start[call] > reached) add(Sort::HostPause, name, call, events.start[call] - reached);
    reached = std::max(reached, events.end[call]);
    const EventId awaited = graph.host_wait_of(call).last;
    const Nanoseconds own_start =
        std::clamp(awaited == none ? 0 : events.end[awaited], events.start[call], events.end[call]);
    add(Sort::Call, name, call, events.end[call] - own_start);
    for (EventId work = graph.first_work(call); work != none; work = graph.next_work(work)) {
      add(Sort::Work,
          events.kind[work] == EventKind::Kernel ? std::string_view(trace.text(events.name[work]))
                                                 : name_of(events.kind[work]),
          work, events.end[work] - events.start[work]);
    }
  }
  if (end > 0 && loop.issued[iteration + 1] > reached)
    add(Sort::HostPause, "the next iteration", process.calls[std::min(end, process.calls.size() - 1)],
        loop.issued[iteration + 1] - reached);
  return tally;
}

}  // namespace

const Loop* loop_in_focus(const Structure& structure) {
  const std::vector<Loop>& loops = structure.lead().loops;
  const Interval steady = loops.empty() ? Interval() : loops.front().steady();
  const bool is_covered =
      steady.length() > 0 && ratio(structure.scope().filter().read(steady).length(), steady.length()) > 0.9;
  return is_covered ? &loops.front() : nullptr;
}

ProgramSummary summarize_program(const Structure& structure, const Explainer& explainer, const Task& task) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const ProcessStructure& lead = structure.lead();
  ProgramSummary summary{.subject = structure.subject(),
                         .start_up = lead.start_up,
                         .phases = lead.phases(),
                         .loops = lead.loops};
  const Nanoseconds begun = lead.begun();
  summary.work = {begun, std::max(begun, lead.work_done.empty() ? lead.reach.end : lead.work_done.back())};
  const Loop* const loop = loop_in_focus(structure);
  summary.is_about_loop = loop != nullptr;
  summary.measured = loop != nullptr ? loop->steady() : summary.work;
  const TimeFilter counted = loop != nullptr ? TimeFilter(loop->counted_time()) : TimeFilter(summary.work);
  summary.counted_time = counted.read(summary.measured).length();

  const std::array filters{counted, TimeFilter(summary.work)};
  std::vector<IdleTimes> idle;
  std::vector<DeviceTotals> of_work;
  in_parallel([&] { idle = explainer.idle_times(filters, task); },
              [&] { summary.devices = device_totals(trace, counted); },
              [&] { of_work = device_totals(trace, filters[1]); },
              [&] {
                const EventId end = trace.started_before(summary.measured.end);
                for (EventId id = trace.started_before(summary.measured.start); id < end; ++id) {
                  if (is_transfer(events.kind[id]) && trace.is_pageable(id) &&
                      trace.place(id).process == lead.process)
                    summary.pageable_time += counted.read({events.start[id], events.end[id]}).length();
                }
                summary.kernels = kernels_by_name(trace, counted, structure.chosen_process());
              });
  summary.budgets = explainer.budgets(counted, std::move(idle[0]), summary.devices);
  summary.work_budgets = explainer.budgets(filters[1], std::move(idle[1]), of_work);
  return summary;
}

std::vector<IterationDifference> differences_of_iteration(const Structure& structure, const Loop& loop,
                                                          std::size_t iteration) {
  IterationTally usual = tally_iteration(structure, loop, loop.typical());
  // Less than this is the noise between any two iterations.
  const Nanoseconds least =
      std::max(loop.time.median / 50, (loop.iteration(iteration).length() - loop.time.median) / 20);
  std::vector<IterationDifference> differences;
  for (auto& [key, own] : tally_iteration(structure, loop, iteration)) {
    own.sort = key.first;
    own.name = key.second;
    own.usual_count = usual[key].count;
    own.usual_time = usual[key].time;
    if (own.time - own.usual_time > least) differences.push_back(std::move(own));
  }
  std::ranges::stable_sort(differences, std::greater(),
                           [](const IterationDifference& each) { return each.time - each.usual_time; });
  return differences;
}

}  // namespace copyscope
