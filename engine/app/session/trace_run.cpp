#include "engine/app/session/trace_run.h"

#include "profiling/analysis/ranges.h"

namespace copyscope {
namespace {

/// As for an experiment, page migrations are not traffic.
Traffic copied_bytes(const Trace& trace, const TimeFilter& filter) {
  const EventColumns& events = trace.columns();
  Traffic traffic;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_transfer(events.kind[id]) || events.bytes[id] <= 0) continue;
    const bool migration = trace.place(id).stream == none;
    if (!migration && filter.admits({events.start[id], events.end[id]}))
      (events.kind[id] == EventKind::Upload ? traffic.upload : traffic.download) +=
          bytes_within(trace, id, filter);
  }
  return traffic;
}

}  // namespace

Run run_of_trace(const std::string& name, const Trace& trace, const Task& task) {
  Run run{.name = name, .samples = {trace.length()}, .traffic = copied_bytes(trace, {})};
  run.attach(trace, task);
  return run;
}

Run limited_to_range(Run run, const Trace& trace, std::string_view range, const Task& task) {
  const IntervalSet time = time_in_range(trace, range);
  const TimeFilter filter(time);
  run.name += ", in the range " + std::string(range);
  run.samples = {time.length()};
  run.traffic = copied_bytes(trace, filter);
  std::vector<DeviceTotals> inside = device_totals(trace, filter);
  // A device that did nothing in the range is still one of the run's.
  for (DeviceTotals& device : run.devices) {
    const auto found = std::ranges::find(inside, device.id, &DeviceTotals::id);
    device = found == inside.end() ? DeviceTotals{device.id, device.name} : std::move(*found);
  }
  run.budgets = Explainer(trace, task.part(0, 0.4)).budgets(filter, task.part(0.4, 1));
  return run;
}

}  // namespace copyscope
