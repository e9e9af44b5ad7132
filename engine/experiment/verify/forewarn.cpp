#include "engine/experiment/verify/forewarn.h"

#include <algorithm>
#include <numeric>

#include "engine/experiment/format/expand.h"
#include "engine/experiment/verify/plan_checks.h"
#include "profiling/base/range_map.h"

namespace copyscope {

namespace {

std::vector<std::string> copy_targets(const std::vector<Step>& steps) {
  std::vector<std::string> names;
  for (const Step& step : steps) {
    if (step.kind == StepKind::Copy) names.push_back(step.fields.text("to"));
    std::ranges::move(copy_targets(step.steps), std::back_inserter(names));
  }
  return names;
}

/// Adds each `every` block whose round never comes. Returns whether any step among `nodes` runs.
bool find_idle_blocks(const std::vector<Node>& nodes, const std::vector<bool>& issued,
                      std::vector<PlanFault>& faults) {
  bool any = false;
  for (const Node& node : nodes) {
    const bool runs = find_idle_blocks(node.body, issued, faults) || issued[node.op.step];
    if (!runs && node.form == Node::Form::Every)
      faults.push_back({node.op.step, "Its loop ends before that round, so its steps never run."});
    any = any || runs;
  }
  return any;
}

Bytes managed_bytes_used_on_gpu(const Plan& plan) {
  std::vector<RangeMap<bool>> used(plan.buffers.size());
  Bytes sum = 0;
  for (const Op& op : plan.ops) {
    const bool on_gpu = op.kind == OpKind::Kernel || (op.kind == OpKind::Prefetch && op.amount == 0);
    if (!on_gpu || plan.buffers[op.target].memory != Memory::Managed || plan.buffers[op.target].transient)
      continue;
    const Bytes end = op.target_offset + op.bytes;
    used[op.target].each(op.target_offset, end,
                         [&](Bytes from, Bytes to, bool before) { sum += before ? 0 : to - from; });
    used[op.target].assign(op.target_offset, end, true);
  }
  return sum;
}

}  // namespace

std::vector<Problem> forewarn(const CheckedExperiment& experiment, double most_operations) {
  // Preparing a run costs about as much as this many of its operations.
  constexpr double fixed_cost = 200;
  std::vector<std::size_t> order(experiment.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t run) { return experiment.runs[run].cost.operations; });
  std::vector<Problem> warnings;
  for (const std::size_t run : order) {
    most_operations -= experiment.runs[run].cost.operations + fixed_cost;
    if (most_operations < 0) break;
    if (!experiment.runs[run].refusal.empty()) continue;
    const Program program = experiment.program(run);
    const Plan plan = expand(program);
    std::vector<PlanFault> faults = find_races(plan);
    if (!program.expect_incomplete) std::ranges::move(find_missing_data(plan), std::back_inserter(faults));
    std::ranges::move(find_forgotten_uploads(plan, copy_targets(experiment.experiment.steps)),
                      std::back_inserter(faults));
    std::vector<bool> issued(plan.step_labels.size());
    for (const Op& op : plan.ops) issued[op.step] = true;
    find_idle_blocks(program.nodes, issued, faults);
    for (const auto& [step, message] : faults) {
      const Spot& spot = program.step_spots[step];
      if (std::ranges::find(warnings, spot, &Problem::spot) == warnings.end())
        warnings.push_back({spot, message});
    }
  }
  return warnings;
}

PlanVerdict judge_plan(const CheckedExperiment& experiment, std::size_t run) {
  constexpr double most_operations_for_races = 1e6;
  const Program program = experiment.program(run);
  const Plan plan = expand(program);
  PlanVerdict verdict{.least_migrated = managed_bytes_used_on_gpu(plan)};
  for (const PlanFault& fault : find_missing_data(plan)) {
    verdict.complete = false;
    verdict.diagnostics.push_back(
        {program.expect_incomplete ? Severity::Note : Severity::Error, "incomplete", fault.message});
  }
  for (const PlanFault& fault : find_forgotten_uploads(plan, copy_targets(experiment.experiment.steps))) {
    verdict.diagnostics.push_back({Severity::Warning, "no-upload", fault.message});
  }
  if (program.is_reference) {
    verdict.diagnostics.push_back(
        {Severity::Note, "reference", "It is here for reference, and is not ranked against the others."});
  }
  if (program.expect_incomplete && verdict.complete) {
    verdict.diagnostics.push_back(
        {Severity::Warning, "not-incomplete",
         "This variant is expected to be incomplete, but all that it reads arrives."});
  }
  if (experiment.runs[run].cost.operations > most_operations_for_races) {
    verdict.diagnostics.push_back({Severity::Note, "races-unchecked",
                                   "It has over a million operations, so it was not searched for races."});
  } else {
    for (const PlanFault& fault : find_races(plan))
      verdict.diagnostics.push_back({Severity::Warning, "race", fault.message});
  }
  return verdict;
}

}  // namespace copyscope
