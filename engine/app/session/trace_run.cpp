#include "engine/app/session/trace_run.h"

#include "engine/app/session/planned_buffers.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/analysis/program_summary.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

/// As for an experiment, page migrations are not traffic.
Traffic copied_bytes(const Trace& trace, const Scope& scope) {
  const EventColumns& events = trace.columns();
  Traffic traffic;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_transfer(events.kind[id]) || events.bytes[id] <= 0) continue;
    const bool migration = trace.place(id).stream == none;
    if (!migration && scope.holds(trace, id))
      (events.kind[id] == EventKind::Upload ? traffic.upload : traffic.download) +=
          bytes_within(trace, id, scope.filter());
  }
  return traffic;
}

}  // namespace

Run run_of_trace(const std::string& name, const Trace& trace, const Task& task) {
  Run run{.name = name, .samples = {trace.length()}, .traffic = copied_bytes(trace, {})};
  run.attach(trace, task);
  return run;
}

Run with_structure(const Sweep& sweep, Run run, const Structure& structure, const Explainer* explainer,
                   const Task& task, const PlannedBuffers* planned) {
  if (!run.trace) return run;
  const Trace& trace = structure.trace();
  const auto breakdown = std::make_shared<Breakdown>();
  run.breakdown = breakdown;
  std::optional<Explainer> own;
  in_parallel(
      [&] {
        if (explainer == nullptr && (sweep.is_of_a_program() || !structure.subject().is_whole()))
          explainer = &own.emplace(trace, structure.shared_dependencies());
        if (sweep.is_of_a_program())
          run.program = std::make_shared<const ProgramSummary>(
              summarize_program(structure, *explainer, task.part(0, 0.6)));
      },
      [&] {
        breakdown->kernels = kernel_table(trace, structure.scope(), structure.chosen_process());
        breakdown->ranges = range_groups(trace, structure.chosen_process());
        if (sweep.is_of_a_program()) {
          breakdown->buffers = buffer_table(structure);
        } else {
          breakdown->buffers =
              planned != nullptr ? planned->of(run, trace) : PlannedBuffers(sweep).of(run, trace);
        }
        const Loop* const loop = sweep.is_of_a_program() ? loop_in_focus(structure) : nullptr;
        const Interval work{sweep.is_of_a_program() ? structure.lead().begun() : 0, trace.length()};
        breakdown->job = summarize_job(structure, loop != nullptr ? loop->steady() : work, loop);
      });
  breakdown->job.lacks_ranks = breakdown->job.lacks_ranks || run.lacks_ranks();
  if (breakdown->job.is_job()) run.lead_device = structure.ranks()[structure.lead_rank()].device;
  run.subject.rank = structure.subject().rank;
  if (structure.subject().is_whole()) return run;
  run.subject = structure.subject();
  run.name += ", " + run.subject.text();
  run.samples = {structure.time()};
  run.traffic = copied_bytes(trace, structure.scope());
  std::vector<DeviceTotals> inside = device_totals(trace, structure.scope());
  run.budgets = explainer->budgets(structure.scope(), task.part(0.6, 1));
  // A device that did nothing there is still one of the run's.
  for (DeviceTotals& device : run.devices) {
    const auto found = std::ranges::find(inside, device.id, &DeviceTotals::id);
    device = found == inside.end() ? DeviceTotals{device.id, device.name} : std::move(*found);
  }
  return run;
}

std::shared_ptr<const Structure> structure_of(const Run& run, const Subject& subject, const Task& task) {
  return std::make_shared<const Structure>(
      std::make_shared<const Trace>(run.trace ? unpack_trace(*run.trace, task.part(0, 0.4)) : Trace()),
      subject, nullptr, task.part(0.4, 1));
}

void study_runs(Session& session, const Subject& subject, const Task& task) {
  const auto would_change = [&](const Sweep& sweep) {
    return sweep.is_of_a_program() || !subject.is_whole();
  };
  std::int64_t runs = 0;
  for (const Sweep& sweep : session.sweeps) runs += would_change(sweep) ? std::ssize(sweep.runs) : 0;
  std::int64_t done = 0;
  for (Sweep& sweep : session.sweeps) {
    if (!would_change(sweep)) continue;
    const PlannedBuffers planned(sweep);
    for (Run& run : sweep.runs) {
      const Task own = task.part(ratio(done, runs), ratio(done + 1, runs));
      run = with_structure(sweep, run, *structure_of(run, subject, own.part(0, 0.5)), nullptr,
                           own.part(0.5, 1), &planned);
      ++done;
    }
  }
}

}  // namespace copyscope
