#include "engine/prediction/advice/estimator.h"

#include <algorithm>
#include <cmath>

#include "engine/prediction/advice/evidence.h"
#include "engine/prediction/advice/machine.h"
#include "profiling/analysis/totals.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

/// This many calls are played in a few hundredths of a second, and there are a few dozen plays.
constexpr std::size_t calls_to_play = 24'000;

double kernel_time_of(const Replay& replay) {
  double sum = 0;
  for (const ReplayCall& call : replay.calls) {
    for (const ReplayWork& work : call.work) sum += work.kind == EventKind::Kernel ? work.duration : 0;
  }
  return sum;
}

const Rule& rule_called(std::string_view id) {
  return *std::ranges::find(rules(), id, &Rule::id);
}

}  // namespace

std::vector<const Finding*> in_rule_order(std::vector<const Finding*> findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding* each) { return &rule_called(each->rule); });
  return findings;
}

Estimator::Estimator(const Structure& structure, const AdviceRequest& request, const Task& task)
    : structure_(structure),
      request_(request),
      machine_(machine_of(structure, request)),
      fitted_(fitted_profile(structure, machine_.expected)),
      counts_pinning_(request.is_program && structure.scope().is_whole()) {
  const auto works = [](const ProcessStructure& each) { return each.gpu_time > 0; };
  const auto working = static_cast<std::size_t>(
      std::max<std::ptrdiff_t>(1, std::ranges::count_if(structure.processes(), works)));
  // An experiment's pass is often one burst of calls, which loses by being cut.
  const std::size_t budget = (request.is_program ? 1 : 4) * calls_to_play / working;
  for (const ProcessStructure& process : std::span(structure.processes()).first(working)) {
    for (const ReplayPiece& piece : choose_pieces(structure, process, budget))
      parts_.push_back({&process, piece});
  }
  base_.replays.resize(parts_.size());
  base_.untraced.resize(parts_.size());
  std::vector<double> tracer(parts_.size());
  parallel_for(parts_.size(), [&](std::size_t i) {
    Part& part = parts_[i];
    const Replay& replay = *(
        base_.replays[i] = std::make_shared<const Replay>(replay_stretch(*part.process, part.piece.stretch)));
    part.traced = play(replay, Tracer::AsRecorded, task).time;
    part.weight = std::min(part.piece.copies, part.piece.time / std::max(1.0, part.traced));
    part.kernel_time = kernel_time_of(replay);
    for (const ReplayCall& call : replay.calls) {
      if (part.stages.empty() || *part.stages.rbegin() != call.stage) part.stages.insert(call.stage);
    }
    base_.untraced[i] = request_.simulated ? part.traced : play(replay, Tracer::LeftOut, task).time;
    tracer[i] = part.traced - base_.untraced[i];
  });
  tracer_time_ = std::max(0.0, whole_saving(tracer));
  for (const DeviceTotals& device : device_totals(structure.trace(), structure.scope()))
    busiest_kernels_ = std::max(busiest_kernels_, device.kernel);
  tracer_time_ = std::min(tracer_time_, static_cast<double>(structure.time() - busiest_kernels_));
}

Replay Estimator::replay_stretch(const ProcessStructure& process, Interval stretch) const {
  return replay_of(structure_, {&process, stretch, request_.is_program}, fitted_);
}

std::vector<Stage> Estimator::stages() const {
  std::vector<Stage> all;
  for (Stage stage = 0; request_.is_program && stage < structure_.lead().loops.size(); ++stage)
    all.push_back(stage);
  all.push_back(outside_loops);
  return all;
}

Nanoseconds Estimator::working_time() const {
  return request_.untraced_time.value_or(structure_.time() -
                                         (request_.is_program ? structure_.lead().start_up : 0));
}

Nanoseconds Estimator::stage_time(Stage stage) const {
  const auto time_of = [this](Stage loop) {
    return structure_.scope().filter().read(structure_.lead().loops[loop].span()).length();
  };
  if (stage != outside_loops) return time_of(stage);
  Nanoseconds time = working_time();
  for (const Stage loop : stages()) time -= loop == outside_loops ? 0 : time_of(loop);
  return std::max<Nanoseconds>(0, time);
}

bool Estimator::is_estimated() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.piece.copies != 1; });
}

double Estimator::replay_error() const {
  double played = 0;
  double recorded = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    const Replay& replay = *base_.replays[i];
    // What follows the last call and the last work is not played.
    const Nanoseconds end = part.process->done_by(
        structure_.trace(),
        std::ranges::max(replay.calls, {}, [](const ReplayCall& call) { return call.time.end; }).time.end +
            1);
    const bool ends_early = replay.windows == 0 && end < part.process->reach.end &&
                            part.piece.stretch.end > part.process->reach.end;
    played += part.piece.copies *
              (part.traced + (ends_early ? static_cast<double>(part.process->reach.end - end) : 0));
    recorded += part.piece.time;
  }
  return recorded == 0 ? 0 : played / recorded - 1;
}

double Estimator::hidden_share() const {
  double hidden = 0;
  for (std::size_t i = 0; i < parts_.size() && parts_[i].process == &structure_.lead(); ++i) {
    for (const ReplayCall& call : base_.replays[i]->calls) {
      if (call.stage != stages().front()) continue;
      hidden += parts_[i].piece.copies * call.hidden_work;
      for (const ReplayWork& work : call.work) hidden += parts_[i].piece.copies * work.hidden;
    }
  }
  return hidden / static_cast<double>(std::max<Nanoseconds>(1, stage_time(stages().front())));
}

RuleInput Estimator::search_in(const Replay& replay, const ProcessStructure& process, Stage stage) const {
  return {replay, machine_, stage, stage < process.loops.size() ? &process.loops[stage] : nullptr,
          stage == outside_loops && request_.is_program && !process.loops.empty()};
}

std::vector<Estimator::Attempt> Estimator::attempt(const Rule& rule, Stage stage, const State& before,
                                                   const Task& task) const {
  std::map<Form, std::tuple<State, Legality, Evidence>> forms;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].stages.contains(stage)) continue;
    const RuleInput search = search_in(*before.replays[i], *parts_[i].process, stage);
    std::optional<Judge> judge;
    for (Candidate& candidate : rule.detect(search)) {
      if (candidate.edits.empty()) continue;
      if (!judge) judge.emplace(search.replay, machine_.program);
      if (traits_of(candidate.form).is_cautious)
        std::erase_if(candidate.edits, [&](const Edit& each) { return !judge->judge(each).needs.empty(); });
      if (candidate.edits.empty()) continue;
      auto& [state, legality, evidence] =
          forms.try_emplace(candidate.form, before, Legality(), Evidence()).first->second;
      legality.add(judge->judge(candidate.edits));
      if (parts_[i].process == &structure_.lead())
        evidence.add(search, candidate.edits, parts_[i].piece.copies);
      const auto fixed = std::make_shared<Replay>(search.replay);
      apply_edits(*fixed, candidate.edits);
      state.replays[i] = fixed;
      state.untraced[i] = play(*fixed, request_.simulated ? Tracer::AsRecorded : Tracer::LeftOut, task).time;
    }
  }
  std::vector<Attempt> attempts;
  for (auto& [form, tried] : forms) {
    auto& [state, legality, evidence] = tried;
    Finding finding{.rule = std::string(rule.id),
                    .form = form,
                    .stage = stage,
                    .needs = legality.needs,
                    .refutation = legality.refutation};
    evidence.fill_in(finding, structure_);
    if (finding.pinned > 0)
      finding.pinning_time = std::llround(
          (machine_.program.pytorch ? fitted_.memory.pinned : fitted_.memory.registering).at(finding.pinned));
    if (counts_pinning_) state.one_off += finding.pinning_time;
    attempts.push_back({std::move(finding), std::move(state)});
  }
  return attempts;
}

std::vector<Edit> Estimator::edits_of(const Finding& finding, const Replay& replay,
                                      const ProcessStructure& process) const {
  for (Candidate& candidate : rule_called(finding.rule).detect(search_in(replay, process, finding.stage))) {
    if (candidate.form != finding.form || candidate.edits.empty()) continue;
    const Judge judge(replay, machine_.program);
    std::erase_if(candidate.edits, [&](const Edit& each) {
      const Legality legality = judge.judge(each);
      return legality.refutation || !std::ranges::includes(finding.needs, legality.needs);
    });
    return std::move(candidate.edits);
  }
  return {};
}

Estimator::State Estimator::with(const std::vector<const Finding*>& findings, const Task& task) const {
  State state = base_;
  const std::vector<const Finding*> in_order = in_rule_order(findings);
  for (const Finding* finding : in_order) state.one_off += counts_pinning_ ? finding->pinning_time : 0;
  parallel_for(in_order.empty() ? 0 : parts_.size(), [&](std::size_t i) {
    const auto fixed = std::make_shared<Replay>(*base_.replays[i]);
    for (const Finding* finding : in_order) {
      if (parts_[i].stages.contains(finding->stage))
        apply_edits(*fixed, edits_of(*finding, *fixed, *parts_[i].process));
    }
    state.replays[i] = fixed;
    state.untraced[i] = play(*fixed, request_.simulated ? Tracer::AsRecorded : Tracer::LeftOut, task).time;
  });
  return state;
}

double Estimator::whole_saving(const std::vector<double>& saved) const {
  std::map<const ProcessStructure*, std::pair<double, double>> times;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    auto& [before, after] = times[parts_[i].process];
    before += parts_[i].piece.time;
    after += parts_[i].piece.time - parts_[i].weight * saved[i];
  }
  double last_before = 0;
  double last_after = 0;
  for (const auto& [process, time] : times) {
    last_before = std::max(last_before, time.first);
    last_after = std::max(last_after, time.second);
  }
  return last_before - last_after;
}

/// The kernels that are left still have to run.
double Estimator::most_saving(const State& state) const {
  double before = 0;
  double after = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    before += parts_[i].piece.copies * parts_[i].kernel_time;
    after +=
        parts_[i].piece.copies *
        (state.replays[i] == base_.replays[i] ? parts_[i].kernel_time : kernel_time_of(*state.replays[i]));
  }
  return static_cast<double>(structure_.time()) -
         static_cast<double>(busiest_kernels_) * (before > 0 ? std::min(1.0, after / before) : 1);
}

Nanoseconds Estimator::saving_of(const State& state) const {
  std::vector<double> saved(parts_.size());
  std::ranges::transform(base_.untraced, state.untraced, saved.begin(), std::minus());
  double saving = std::min(whole_saving(saved), most_saving(state) - tracer_time_);
  if (request_.untraced_time)
    saving *= static_cast<double>(*request_.untraced_time) /
              std::max(1.0, static_cast<double>(structure_.time()) - tracer_time_);
  return std::llround(saving) - state.one_off;
}

double Estimator::iteration_time(const State& state, Stage loop, Tracer tracer, const Task& task) const {
  std::vector<std::pair<Nanoseconds, double>> times;  // Each with how many iterations it stands for.
  double all = 0;
  for (std::size_t i = 0; i < parts_.size() && parts_[i].process == &structure_.lead(); ++i) {
    if (!parts_[i].stages.contains(loop)) continue;
    const Playback played = play(*state.replays[i], request_.simulated ? Tracer::AsRecorded : tracer, task);
    for (const Nanoseconds time : iteration_times(*state.replays[i], played, loop))
      all += times.emplace_back(time, parts_[i].piece.copies).second;
  }
  std::ranges::sort(times);
  double passed = 0;
  for (const auto& [time, copies] : times) {
    passed += copies;
    if (2 * passed > all) return static_cast<double>(time);
  }
  return 0;
}

Prediction Estimator::predict(const State& state, const Task& task) const {
  const Nanoseconds saving = std::max<Nanoseconds>(0, saving_of(state));
  if (request_.untraced_time) return {*request_.untraced_time - saving};
  const Nanoseconds time = structure_.time();
  // Below this share, a second figure would only be in the way.
  constexpr double noticeable = 0.03;
  if (tracer_time_ < noticeable * static_cast<double>(stage_time(stages().front()))) return {time - saving};
  std::vector<double> saved(parts_.size());
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (state.replays[i] != base_.replays[i])
      saved[i] = parts_[i].traced - play(*state.replays[i], Tracer::AsRecorded, task).time;
  }
  const Nanoseconds untraced = time - std::llround(tracer_time_) - saving;
  const Nanoseconds traced =
      time - std::llround(std::min(whole_saving(saved), most_saving(state))) + state.one_off;
  return {std::clamp(traced, untraced, time), untraced};
}

}  // namespace copyscope
