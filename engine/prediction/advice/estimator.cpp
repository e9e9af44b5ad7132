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
    for (const ReplayWork& work : call.work)
      sum += work.kind == EventKind::Kernel && !work.communicates ? work.duration : 0;
  }
  return sum;
}

/// Sums of a time before and after a fix, for each process.
class TimesByProcess {
 public:
  void add(const ProcessStructure* process, double before, double after) {
    sums_[process].first += before;
    sums_[process].second += after;
  }

  /// The longest before and the longest after, which may be those of different processes.
  std::pair<double, double> longest() const {
    std::pair<double, double> most;
    for (const auto& [process, sum] : sums_)
      most = {std::max(most.first, sum.first), std::max(most.second, sum.second)};
    return most;
  }

 private:
  std::map<const ProcessStructure*, std::pair<double, double>> sums_;
};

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
      counts_pinning_(request.is_program && structure.scope().is_whole()),
      partners_(partners_of_lead(structure)) {
  if (!partners_.empty() && structure.straggler() == structure.lead_rank()) {
    for (const std::size_t rank : structure.late()) late_.insert(structure.ranks()[rank].process);
  }
  choose_parts();
  base_.replays.resize(parts_.size());
  base_.untraced.resize(parts_.size());
  parallel_for(parts_.size(), [&](std::size_t i) {
    Part& part = parts_[i];
    base_.replays[i] = std::make_shared<const Replay>(replay_stretch(*part.process, part.piece.stretch));
    const Replay& replay = *base_.replays[i];
    part.kernel_time = kernel_time_of(replay);
    for (const ReplayCall& call : replay.calls) {
      if (part.stages.empty() || *part.stages.rbegin() != call.stage) part.stages.insert(call.stage);
    }
  });
  std::vector<double> tracer(parts_.size());
  parallel_for(teams_.size(), [&](std::size_t number) {
    const Team& team = teams_[number];
    const std::vector<Playback> played = play_team(base_, team, Tracer::AsRecorded, task);
    if (!request_.simulated) time_team(base_, team, task);
    for (std::size_t member = 0; member < team.size(); ++member) {
      Part& part = parts_[team[member]];
      part.traced = played[member].time;
      part.weight = std::min(part.piece.instances, part.piece.time / std::max(1.0, part.traced));
      if (request_.simulated) base_.untraced[team[member]] = part.traced;
      tracer[team[member]] = part.traced - base_.untraced[team[member]];
    }
  });
  tracer_time_ = std::max(0.0, whole_saving(tracer));
  for (const DeviceTotals& device : device_totals(structure.trace(), structure.scope()))
    busiest_kernels_ = std::max(busiest_kernels_, device.compute);
  tracer_time_ = std::min(tracer_time_, static_cast<double>(structure.time() - busiest_kernels_));
}

void Estimator::choose_parts() {
  constexpr std::ptrdiff_t most_played_apart = 64;
  const auto apart = static_cast<std::size_t>(
      partners_.empty() ? std::clamp<std::ptrdiff_t>(
                              std::ranges::count_if(structure_.processes(), &ProcessStructure::has_work), 1,
                              most_played_apart)
                        : 1);
  // An experiment's pass is often one burst of calls, which is predicted badly in pieces, so it gets more.
  const std::size_t budget = (request_.is_program ? 1 : 4) * calls_to_play / (apart + partners_.size());
  for (const ProcessStructure& process : std::span(structure_.processes()).first(apart)) {
    for (const ReplayPiece& piece : choose_pieces(structure_, process, budget)) {
      teams_.push_back({parts_.size()});
      parts_.push_back({&process, piece});
    }
  }
  for (const Partner& partner : partners_) {
    for (Team& team : teams_) {
      const ReplayPiece leads = parts_[team.front()].piece;
      team.push_back(parts_.size());
      parts_.push_back({&partner.process(), piece_of(structure_, partner.process(),
                                                     partner.matching(leads.stretch), leads.instances)});
    }
  }
}

std::vector<Playback> Estimator::play_team(const State& state, const Team& team, Tracer tracer,
                                           const Task& task) const {
  std::vector<const Replay*> replays;
  replays.reserve(team.size());
  for (const std::size_t part : team) replays.push_back(state.replays[part].get());
  return play_together(replays, request_.simulated ? Tracer::AsRecorded : tracer, task);
}

void Estimator::time_team(State& state, const Team& team, const Task& task) const {
  const std::vector<Playback> played = play_team(state, team, Tracer::LeftOut, task);
  for (std::size_t member = 0; member < team.size(); ++member)
    state.untraced[team[member]] = played[member].time;
}

bool Estimator::is_changed(const State& state, const State& before, const Team& team) {
  return std::ranges::any_of(team,
                             [&](std::size_t part) { return state.replays[part] != before.replays[part]; });
}

const Replay* Estimator::punctual_for(std::size_t part) const {
  // With partners, the parts of each process are in the order of the teams.
  return is_late(*parts_[part].process) ? base_.replays[teams_[part % teams_.size()][1]].get() : nullptr;
}

Replay Estimator::replay_stretch(const ProcessStructure& process, Interval stretch) const {
  const auto partner =
      std::ranges::find(partners_, &process, [](const Partner& each) { return &each.process(); });
  const Interval traced = partner == partners_.end() ? all_time : partner->traced();
  return replay_of(structure_, {&process, stretch, request_.is_program, traced}, fitted_);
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
  return std::ranges::any_of(parts_, [](const Part& part) { return part.piece.instances != 1; });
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
    played += part.piece.instances *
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
      hidden += parts_[i].piece.instances * call.hidden_work;
      for (const ReplayWork& work : call.work) hidden += parts_[i].piece.instances * work.hidden;
    }
  }
  return hidden / static_cast<double>(std::max<Nanoseconds>(1, stage_time(stages().front())));
}

RuleInput Estimator::search_in(const Replay& replay, const ProcessStructure& process, Stage stage,
                               const Replay* punctual) const {
  return {replay,
          machine_,
          stage,
          stage < process.loops.size() ? &process.loops[stage] : nullptr,
          stage == outside_loops && request_.is_program && !process.loops.empty(),
          punctual};
}

Pinning Estimator::pinning_of(const HostMemory& memory) const {
  const Curve& cost = machine_.program.pytorch ? fitted_.memory.pinned : fitted_.memory.registering;
  if (memory.bytes == 0) return {};
  return {memory, std::llround(static_cast<double>(memory.blocks) * cost.at(memory.bytes / memory.blocks))};
}

std::vector<Estimator::Attempt> Estimator::attempt(const Rule& rule, Stage stage, const State& before,
                                                   const Task& task) const {
  std::map<Form, std::tuple<State, Legality, Evidence>> forms;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].stages.contains(stage)) continue;
    const RuleInput search = search_in(*before.replays[i], *parts_[i].process, stage, punctual_for(i));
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
        evidence.add(search, candidate.edits, parts_[i].piece.instances);
      const auto fixed = std::make_shared<Replay>(search.replay);
      apply_edits(*fixed, candidate.edits);
      state.replays[i] = fixed;
    }
  }
  std::vector<Attempt> attempts;
  for (auto& [form, tried] : forms) {
    auto& [state, legality, evidence] = tried;
    // A fix that changes only other ranks belongs among their findings.
    if (!partners_.empty() && evidence.is_empty()) continue;
    for (const Team& team : teams_) {
      if (is_changed(state, before, team)) time_team(state, team, task);
    }
    Finding finding{.rule = std::string(rule.id),
                    .form = form,
                    .stage = stage,
                    .needs = legality.needs,
                    .refutation = legality.refutation};
    evidence.fill_in(finding, structure_);
    const MemoryToPin memory = evidence.pinned_memory(structure_, stage, request_);
    finding.pinning = pinning_of(memory.likely);
    if (memory.at_worst.blocks > memory.likely.blocks && !machine_.program.pytorch)
      finding.pinning_at_worst = pinning_of(memory.at_worst);
    if (counts_pinning_) state.one_off += finding.pinning.time;
    attempts.push_back({std::move(finding), std::move(state)});
  }
  return attempts;
}

std::vector<Edit> Estimator::edits_of(const Finding& finding, const Replay& replay,
                                      const ProcessStructure& process, const Replay* punctual) const {
  for (Candidate& candidate :
       rule_called(finding.rule).detect(search_in(replay, process, finding.stage, punctual))) {
    if (candidate.form != finding.form || candidate.edits.empty()) continue;
    const Judge judge(replay, machine_.program);
    std::set<Need> allowed = finding.needs;
    allowed.insert(finding.met_needs.begin(), finding.met_needs.end());
    std::erase_if(candidate.edits, [&](const Edit& each) {
      const Legality legality = judge.judge(each);
      return legality.refutation || !std::ranges::includes(allowed, legality.needs);
    });
    return std::move(candidate.edits);
  }
  return {};
}

Estimator::State Estimator::with(const std::vector<const Finding*>& findings, const Task& task) const {
  State state = base_;
  const std::vector<const Finding*> in_order = in_rule_order(findings);
  for (const Finding* finding : in_order) state.one_off += counts_pinning_ ? finding->pinning.time : 0;
  parallel_for(in_order.empty() ? 0 : parts_.size(), [&](std::size_t i) {
    const auto fixed = std::make_shared<Replay>(*base_.replays[i]);
    for (const Finding* finding : in_order) {
      if (parts_[i].stages.contains(finding->stage))
        apply_edits(*fixed, edits_of(*finding, *fixed, *parts_[i].process, punctual_for(i)));
    }
    state.replays[i] = fixed;
  });
  parallel_for(in_order.empty() ? 0 : teams_.size(),
               [&](std::size_t i) { time_team(state, teams_[i], task); });
  return state;
}

double Estimator::whole_saving(const std::vector<double>& saved) const {
  TimesByProcess times;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    // A rank whose trace is cut cannot show when the job ends.
    if (base_.replays[i]->traced != all_time) continue;
    times.add(part.process, part.piece.time, part.piece.time - part.weight * saved[i]);
  }
  const auto [before, after] = times.longest();
  return before - after;
}

double Estimator::kernel_share_left(const State& state) const {
  TimesByProcess times;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    const double left =
        state.replays[i] == base_.replays[i] ? part.kernel_time : kernel_time_of(*state.replays[i]);
    times.add(part.process, part.piece.instances * part.kernel_time, part.piece.instances * left);
  }
  const auto [before, after] = times.longest();
  return before > 0 ? std::min(1.0, after / before) : 1;
}

double Estimator::link_time_left(const State& state) const {
  std::map<std::pair<int, Engine>, double> busy;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Replay& replay = *state.replays[i];
    for (const ReplayCall& call : replay.calls) {
      for (const ReplayWork& work : call.work) {
        if (!call.removed && work.memory == MemoryKind::Pinned && work.load == 1)
          busy[{replay.streams[work.stream].device, work.engine()}] +=
              parts_[i].piece.instances * work.duration;
      }
    }
  }
  double most = 0;
  for (const auto& [engine, time] : busy) most = std::max(most, time);
  return most;
}

double Estimator::most_saving(const State& state) const {
  return static_cast<double>(structure_.time()) -
         static_cast<double>(busiest_kernels_) * kernel_share_left(state);
}

double Estimator::iteration_floor(const State& state, Stage loop) const {
  const Trace& trace = structure_.trace();
  const Dependencies& graph = structure_.dependencies();
  const ProcessStructure& lead = structure_.lead();
  const std::vector<Nanoseconds>& issued = lead.loops[loop].issued;
  const std::size_t typical = lead.loops[loop].typical();
  std::map<std::uint32_t, std::vector<Interval>> kernels;
  const std::size_t end = lead.calls_before(trace, issued[typical + 1]);
  for (std::size_t i = lead.calls_before(trace, issued[typical]); i < end; ++i) {
    for (EventId work = graph.first_work(lead.calls[i]); work != none; work = graph.next_work(work)) {
      if (trace.columns().kind[work] == EventKind::Kernel && !trace.is_communication(work) &&
          structure_.scope().holds(trace, work))
        kernels[trace.place(work).device].push_back({trace.columns().start[work], trace.columns().end[work]});
    }
  }
  Nanoseconds busiest = 0;
  for (auto& [device, times] : kernels) busiest = std::max(busiest, union_of(std::move(times)).length());
  // The kernels of iterations that overlap share the GPU, and so take longer than they need.
  return static_cast<double>(std::min(busiest, lead.loops[loop].time.median)) * kernel_share_left(state);
}

Nanoseconds Estimator::saving_of(const State& state) const {
  std::vector<double> saved(parts_.size());
  std::ranges::transform(base_.untraced, state.untraced, saved.begin(), std::minus());
  double saving = std::min(whole_saving(saved), most_saving(state) - tracer_time_);
  if (request_.untraced_time) {
    const auto untraced = static_cast<double>(*request_.untraced_time);
    saving *= untraced / std::max(1.0, static_cast<double>(structure_.time()) - tracer_time_);
    // The link is no faster without the tracer, so its part must not be scaled down with the rest.
    saving = std::min(saving, std::max(0.0, untraced - link_time_left(state)));
  }
  return std::llround(saving) - state.one_off;
}

double Estimator::iteration_time(const State& state, Stage loop, Tracer tracer, const Task& task,
                                 Interval within) const {
  std::vector<std::pair<Nanoseconds, double>> times;  // Each with how many iterations it stands for.
  double all = 0;
  for (std::size_t i = 0; i < parts_.size() && parts_[i].process == &structure_.lead(); ++i) {
    if (!parts_[i].stages.contains(loop)) continue;
    const Playback played = std::move(play_team(state, teams_[i], tracer, task).front());
    for (const Nanoseconds time : iteration_times(*state.replays[i], played, loop, within))
      all += times.emplace_back(time, parts_[i].piece.instances).second;
  }
  std::ranges::sort(times);
  double passed = 0;
  for (const auto& [time, instances] : times) {
    passed += instances;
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
  for (const Team& team : teams_) {
    if (!is_changed(state, base_, team)) continue;
    const std::vector<Playback> played = play_team(state, team, Tracer::AsRecorded, task);
    for (std::size_t member = 0; member < team.size(); ++member)
      saved[team[member]] = parts_[team[member]].traced - played[member].time;
  }
  const Nanoseconds untraced = time - std::llround(tracer_time_) - saving;
  const Nanoseconds traced =
      time - std::llround(std::min(whole_saving(saved), most_saving(state))) + state.one_off;
  return {std::clamp(traced, untraced, time), untraced};
}

}  // namespace copyscope
