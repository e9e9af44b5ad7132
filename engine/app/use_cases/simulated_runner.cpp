#include "engine/app/use_cases/simulated_runner.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/model/simulator.h"

namespace copyscope {

Sweep SimulatedRunner::blank_sweep() const {
  return {.source = Source::Simulated, .device = profile_.device, .profile = write_profile(profile_)};
}

void SimulatedRunner::run(const CheckedExperiment& experiment, std::size_t point, Run& run,
                          const OnActivity& on_activity, const std::stop_token& stop) {
  if (const Bytes needed = experiment.runs[point].cost.device_bytes; needed > profile_.device.memory_bytes) {
    run.diagnostics.push_back(
        {Severity::Error, "out-of-memory",
         fmt::format(
             "Out of device memory: the buffers need {}, and the simulated GPU has {}. Make them smaller.",
             format_size(needed), format_size(profile_.device.memory_bytes))});
    return;
  }
  on_activity("simulating");
  try {
    Plan plan = experiment.plan(point);
    const Traffic traffic = plan.traffic();
    const std::vector<PlanBuffer> buffers = plan.buffers;
    const Trace trace = simulate(std::move(plan), profile_, stop);
    const Task task = Task::watched();
    const std::stop_callback cancel_on_stop(stop, [&task] { task.cancel(); });
    run.attach(trace, task);
    run.samples = {trace.length()};
    run.traffic = traffic;
    const auto is_unmeasured = [&known = profile_.placement](const PlanBuffer& each) {
      return each.used &&
             (each.numa_node >= std::ssize(known.numa_nodes) || (each.huge_pages && !known.huge_pages));
    };
    if (std::ranges::any_of(buffers, is_unmeasured)) {
      run.diagnostics.push_back(
          {Severity::Note, "not-simulated",
           "The profile's machine had no such NUMA node or no huge pages, so the buffer "
           "is taken for an ordinary one. `copyscope calibrate` measures your machine's."});
    }
  } catch (const std::bad_alloc&) {
    run.diagnostics.push_back({Severity::Error, "out-of-memory",
                               "Out of host memory: the run has too many operations to simulate here."});
  }
}

}  // namespace copyscope
