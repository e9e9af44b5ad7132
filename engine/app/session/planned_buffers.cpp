#include "engine/app/session/planned_buffers.h"

#include "engine/experiment/verify/expected_data.h"

namespace copyscope {
namespace {

/// A Plan with more takes over a tenth of a second to follow.
constexpr double most_operations_followed = 300'000;

class PlanWalk {
 public:
  PlanWalk(const Plan& plan, const Trace& trace) : plan_(plan), data_(plan.buffers.size()) {
    for (const std::string& label : plan.step_labels)
      labels_.push_back(
          static_cast<NameId>(std::ranges::find(trace.tables().names, label) - trace.tables().names.begin()));
    for (const PlanBuffer& buffer : plan.buffers) {
      const char* on_device = buffer.memory == Memory::Pool ? "pool" : "device";
      states_.push_back({{.name = buffer.name,
                          .memory = buffer.memory == Memory::Managed ? "managed" : on_device,
                          .bytes = buffer.size,
                          .allocations = buffer.transient ? 0 : 1,
                          .uploaded = 0,
                          .downloaded = 0,
                          .needless = 0}});
    }
  }

  BufferTable run() && {
    for (const Op& op : plan_.ops) {
      follow(op);
      data_.apply(plan_, op);
    }
    BufferTable table;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (!plan_.buffers[i].used || plan_.buffers[i].on_host()) continue;
      for (const auto& [step, count] : states_[i].steps)
        states_[i].row.add_step({std::get<BufferRole>(step), std::get<UploadEffect>(step), "", count});
      table.rows.push_back(std::move(states_[i].row));
    }
    table.sort();
    return table;
  }

 private:
  struct State {
    BufferTotals row;
    /// How often each step of the experiment does each thing with it, over its rounds and chunks.
    std::map<std::tuple<std::uint16_t, BufferRole, UploadEffect>, std::int64_t> steps{};
    bool was_downloaded = false;
  };

  void use(std::size_t buffer, const Op& op, BufferRole role, UploadEffect effect = UploadEffect::Unknown) {
    State& state = states_[buffer];
    state.row.steps.insert(labels_[op.step]);
    ++state.steps[{op.step, role, effect}];
  }

  static void add(std::optional<Bytes>& sum, Bytes bytes) { sum = sum.value_or(0) + bytes; }

  void follow(const Op& op) {
    if (op.kind == OpKind::Alloc) ++states_[op.target].row.allocations;
    if (op.kind == OpKind::Kernel) use(op.target, op, BufferRole::Kernel);
    if (op.kind == OpKind::Memset) use(op.target, op, BufferRole::Set);
    if (op.kind == OpKind::Prefetch) {
      BufferTotals& row = states_[op.target].row;
      add(op.amount == 0 ? row.uploaded : row.downloaded, op.bytes);
      use(op.target, op, op.amount == 0 ? BufferRole::Upload : BufferRole::Download);
    }
    if (!moves_bytes(op.kind) || op.kind == OpKind::HostCopy) return;
    const EventKind direction = plan_.direction(op);
    if (direction == EventKind::Upload) {
      upload(op);
    } else if (direction == EventKind::Download) {
      add(states_[op.source].row.downloaded, op.bytes);
      states_[op.source].was_downloaded = true;
      use(op.source, op, BufferRole::Download);
    } else {
      use(op.source, op, BufferRole::CopiedFrom);
      use(op.target, op, BufferRole::CopiedTo);
    }
  }

  void upload(const Op& op) {
    State& state = states_[op.target];
    add(state.row.uploaded, op.bytes);
    if (!data_.changes_nothing(plan_, op))
      return use(op.target, op, BufferRole::Upload, UploadEffect::Changes);
    add(state.row.needless, op.bytes);
    use(op.target, op, BufferRole::Upload,
        state.was_downloaded ? UploadEffect::RoundTrip : UploadEffect::Repeats);
  }

  const Plan& plan_;
  ExpectedData data_;
  std::vector<NameId> labels_;  ///< Of the Plan's steps, in the trace.
  std::vector<State> states_;
};

}  // namespace

PlannedBuffers::PlannedBuffers(const Sweep& sweep) {
  std::optional<Experiment> parsed = sweep.parsed_experiment();
  // An imitation's steps say nothing about what the program does with its data.
  if (!parsed || parsed->explanation.ends_with(imitation_mark)) return;
  experiment_ = check_experiment(std::move(*parsed));
  for (std::size_t run = 0; run < experiment_.runs.size(); ++run) runs_[experiment_.run_name(run)] = run;
}

std::optional<Plan> PlannedBuffers::plan_of(const Run& run) const {
  const auto found = runs_.find(run.name);
  // An exercise's needless bytes would give its answer away.
  if (found == runs_.end() || run.mark() != nullptr ||
      experiment_.runs[found->second].cost.operations > most_operations_followed)
    return std::nullopt;
  return experiment_.plan(found->second);
}

BufferTable PlannedBuffers::of(const Run& run, const Trace& trace) const {
  const std::optional<Plan> plan = plan_of(run);
  return plan ? PlanWalk(*plan, trace).run() : BufferTable();
}

}  // namespace copyscope
