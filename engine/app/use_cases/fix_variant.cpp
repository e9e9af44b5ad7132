#include "engine/app/use_cases/fix_variant.h"

#include <algorithm>

#include "engine/experiment/format/edits.h"
#include "engine/experiment/verify/plan_checks.h"
#include "engine/experiment/verify/same_job.h"
#include "engine/prediction/model/simulator.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// The variant that is being changed.
struct VariantDraft {
  Experiment experiment;
  StepPath path;
  Plan before;
  std::map<std::string, std::string> stands_for{};  ///< Each new buffer, and the one that it replaces.

  std::vector<Step>& steps() { return step_at(experiment, path).steps; }

  void each_step(const std::function<void(Step&)>& visit) {
    copyscope::each_step(steps(), [&](Step& step, std::size_t) { visit(step); });
  }
  void remove_steps(const std::function<bool(const Step&)>& is_unwanted) {
    std::erase_if(steps(), is_unwanted);
    each_step([&](Step& step) { std::erase_if(step.steps, is_unwanted); });
  }
  void set(StepKind kind, const char* field, const std::string& text) {
    each_step([&](Step& step) {
      if (step.kind == kind) step.fields.set(field, text);
    });
  }

  /// The other variants keep their buffers, so this one gets its own.
  void move_buffers(const std::function<bool(const PlanBuffer&)>& is_chosen, const std::string& memory) {
    for (const PlanBuffer& buffer : before.buffers) {
      if (!buffer.used || !is_chosen(buffer)) continue;
      const std::string name = add_buffer_like(experiment, buffer.name, memory);
      stands_for[name] = buffer.name;
      replace_buffer(steps(), buffer.name, name);
    }
  }
};

void pin_buffers(VariantDraft& draft) {
  draft.move_buffers(
      [](const PlanBuffer& each) { return each.memory == Memory::Pageable && !each.transient; }, "pinned");
}

void drop_waits(VariantDraft& draft) {
  draft.set(StepKind::Copy, "blocking", "");
  draft.remove_steps([](const Step& step) { return step.kind == StepKind::Sync; });
}

void leave_default_stream(VariantDraft& draft) {
  draft.set(StepKind::Streams, "kind", "non-blocking");
}

void spread_over_streams(VariantDraft& draft) {
  constexpr Bytes chunks = 16;
  bool has_chunks = false;
  draft.each_step([&](Step& step) { has_chunks = has_chunks || step.kind == StepKind::Chunks; });
  if (!has_chunks && !draft.steps().empty()) {
    Bytes largest = 0;
    for (const Op& op : draft.before.ops) largest = std::max(largest, moves_bytes(op.kind) ? op.bytes : 0);
    Step block{.kind = StepKind::Chunks, .steps = std::move(draft.steps())};
    block.fields.set(
        "size", format_exact({Dimension::Size, (largest / chunks + kibibyte - 1) / kibibyte * kibibyte}));
    draft.steps() = {std::move(block)};
  }
  draft.set(StepKind::Chunks, "streams", "4");
}

std::function<void(VariantDraft&)> copying_by(const char* method) {
  return [method](VariantDraft& draft) {
    draft.each_step([method](Step& step) {
      if (step.kind == StepKind::Copy &&
          (step.fields.find("sizes") != nullptr || step.fields.find("box") != nullptr))
        step.fields.set("method", method);
    });
  };
}

/// Makes them 64 times as large. A size that uses a parameter becomes a formula, so that it still follows it.
void enlarge_chunks(VariantDraft& draft) {
  draft.each_step([](Step& step) {
    if (step.kind != StepKind::Chunks) return;
    const std::string size = step.fields.text("size");
    step.fields.set("size", size.find('$') != std::string::npos
                                ? "64 * (" + size + ')'
                                : format_exact({Dimension::Size, 64 * parse_as(Dimension::Size, size)}));
  });
}

void allocate_from_pool(VariantDraft& draft) {
  draft.move_buffers([](const PlanBuffer& each) { return each.memory == Memory::Device && each.transient; },
                     "pool");
}

void prefetch_first(VariantDraft& draft) {
  for (const PlanBuffer& buffer : draft.before.buffers) {
    if (!buffer.used || buffer.memory != Memory::Managed) continue;
    draft.steps().insert(draft.steps().begin(), {StepKind::Prefetch, {{{"buffer", buffer.name}}}});
  }
}

void launch_as_graph(VariantDraft& draft) {
  draft.steps() = {{.kind = StepKind::Graph, .steps = draft.steps()}};
}

struct FixChange {
  std::string_view rule;
  const char* name;
  std::vector<std::function<void(VariantDraft&)>> steps;
};

const std::vector<FixChange>& fix_changes() {
  static const std::vector<FixChange> changes{
      {"pageable-memory", "Pinned", {pin_buffers}},
      {"blocking-sync", "No waits", {drop_waits}},
      {"blocking-sync", "Pinned, with no waits", {pin_buffers, drop_waits}},
      {"default-stream", "Non-blocking streams", {leave_default_stream}},
      {"no-overlap", "On 4 streams", {spread_over_streams}},
      {"no-overlap",
       "Pinned, on 4 streams",
       {pin_buffers, drop_waits, leave_default_stream, spread_over_streams}},
      {"small-copies", "Larger chunks", {enlarge_chunks}},
      {"small-copies", "A batch", {copying_by("batch")}},
      {"small-copies", "2D copies", {copying_by("2d")}},
      {"strided-copy", "3D copies", {copying_by("3d")}},
      {"allocation-in-loop", "From a pool", {allocate_from_pool}},
      {"page-faults", "Prefetched", {prefetch_first}},
      {"launch-bound", "Larger chunks", {enlarge_chunks}},
      {"launch-bound", "As a graph", {launch_as_graph}}};
  return changes;
}

/// Of the new variant at the parameters of the old run. Nothing if it is wrong, or does another job.
std::optional<Nanoseconds> time_of_draft(const VariantDraft& draft, const Point& point,
                                         const DeviceProfile& profile) {
  if (!fits_in_a_file(draft.experiment)) return std::nullopt;
  const CheckedExperiment checked = check_experiment(draft.experiment);
  const std::string variant = find_step(draft.experiment, draft.path)->fields.text("name");
  const auto own = std::ranges::find_if(checked.runs, [&](const PlannedRun& run) {
    return variant_of(run.written) == variant &&
           std::ranges::equal(std::span(run.written).subspan(1),
                              std::span(point).last(run.written.size() - 1));
  });
  if (own == checked.runs.end() || !own->refusal.empty()) return std::nullopt;
  Plan plan = checked.plan(own - checked.runs.begin());
  if (!find_races(plan).empty() || !find_missing_data(plan).empty()) return std::nullopt;
  // For the comparison, each new buffer takes the name of the one that it replaces.
  for (const auto& [added, replaced] : draft.stands_for)
    std::swap(std::ranges::find(plan.buffers, added, &PlanBuffer::name)->name,
              std::ranges::find(plan.buffers, replaced, &PlanBuffer::name)->name);
  if (!job_difference(exercise_with_job_of(draft.before), plan).empty()) return std::nullopt;
  return simulate(plan, profile).length();
}

}  // namespace

bool has_fix_variants(std::string_view rule) {
  return std::ranges::count(fix_changes(), rule, &FixChange::rule) > 0;
}

Experiment with_fix_variant(const CheckedExperiment& experiment, std::size_t run, std::string_view rule,
                            const DeviceProfile& profile, const Task& task) {
  constexpr double most_operations = 1e6;
  constexpr double least_gain = 1.02;
  const PlannedRun& planned = experiment.runs.at(run);
  if (planned.cost.operations > most_operations)
    throw bad_input(
        "The run is too long to check a change of it. Add the fix at smaller sizes, and then put yours "
        "back.");
  const Plan before = experiment.plan(run);
  const std::vector<Step>& steps = experiment.experiment.steps;
  const auto own = std::ranges::find_if(steps, [&](const Step& step) {
    return step.kind == StepKind::Variant && step.fields.text("name") == variant_of(planned.point);
  });
  const auto to_beat = static_cast<double>(simulate(before, profile).length());
  for (const FixChange& change : fix_changes()) {
    if (change.rule != rule) continue;
    task.reach(0.5);
    VariantDraft draft{experiment.experiment, {}, before};
    draft.path = add_variant(draft.experiment, {static_cast<int>(own - steps.begin())}, true, change.name);
    for (const auto& apply : change.steps) apply(draft);
    const std::optional<Nanoseconds> time = time_of_draft(draft, planned.written, profile);
    if (time && least_gain * static_cast<double>(*time) < to_beat) return std::move(draft.experiment);
  }
  throw bad_input(
      "No simple change of these steps makes that fix, keeps every byte right and is faster. Add a "
      "variant, and change it by hand.");
}

}  // namespace copyscope
