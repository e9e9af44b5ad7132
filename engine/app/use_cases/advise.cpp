#include "engine/app/use_cases/advise.h"

#include <fmt/core.h>

#include "engine/app/report/program_report.h"
#include "engine/app/session/planned_buffers.h"
#include "engine/app/use_cases/plan_answers.h"
#include "engine/app/use_cases/profile_cache.h"
#include "engine/prediction/replay/partners.h"
#include "engine/prediction/replay/playback.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

std::optional<DeviceProfile> own_profile(const Sweep& sweep) {
  return sweep.profile.empty() ? profile_of(sweep.device.name)
                               : read_profile(sweep.profile, "The session's profile");
}

Advisor advise_with(const Sweep& sweep, const Run& run, std::shared_ptr<const Structure> structure,
                    const std::optional<DeviceProfile>& profile, const PlannedBuffers& planned,
                    const Task& task) {
  AdviceRequest request{.profile = profile,
                        .copy_engines = sweep.device.copy_engines,
                        .simulated = sweep.source == Source::Simulated,
                        .is_program = sweep.is_of_a_program(),
                        .lacks_records = !run.lost_records(),
                        .lacks_ranks = run.lacks_ranks(),
                        .answers = run.markup.answers};
  if (run.traced_time && run.time() && structure->subject().is_whole())
    request.untraced_time = run.time()->median;
  if (const std::optional<Plan> plan = planned.plan_of(run)) {
    request.met_needs = needs_met_by(*plan);
    request.pageable_memory = pageable_buffers_of(*plan);
  }
  return {std::move(structure), std::move(request), task};
}

/// A preview is about the same rank as its run, though that rank may no longer be the late one.
std::optional<std::uint32_t> lead_rank_in(const Trace& drawn, const Structure& original) {
  if (original.ranks().size() < 2) return std::nullopt;
  const std::vector<Rank> ranks = ranks_of(drawn);
  const auto lead = std::ranges::find(ranks, original.ranks()[original.lead_rank()].title, &Rank::title);
  return lead == ranks.end() ? std::nullopt : std::optional(lead->number);
}

}  // namespace

Advisor advise(const Sweep& sweep, const Run& run, std::shared_ptr<const Structure> structure,
               const std::optional<DeviceProfile>& profile, const Task& task) {
  return advise_with(sweep, run, std::move(structure), profile ? profile : own_profile(sweep),
                     PlannedBuffers(sweep), task);
}

AdviceByRun advise_all(Session& session, const AdviceOptions& options, const Task& task) {
  AdviceByRun all;
  std::atomic<std::int64_t> begun = 0;
  std::int64_t runs = 0;
  for (const Sweep& sweep : session.sweeps) runs += std::ssize(sweep.runs);
  for (Sweep& sweep : session.sweeps) {
    const std::optional<DeviceProfile> profile = options.profile ? options.profile : own_profile(sweep);
    const PlannedBuffers planned(sweep);
    std::vector<std::optional<Advice>> found(sweep.runs.size());
    const auto study = [&](std::size_t i) {
      Run& run = sweep.runs[i];
      const std::int64_t number = begun++;
      const Task part = task.part(ratio(number, runs), ratio(number + 1, runs));
      if (!run.trace || run.mark() != nullptr) return;
      const std::shared_ptr<const Structure> structure =
          structure_of(run, options.subject, part.part(0, 0.5));
      found[i] = advise_with(sweep, run, structure, profile, planned, part.part(0.5, 0.8)).advice();
      run = with_structure(sweep, run, *structure, nullptr, part.part(0.8, 1), &planned);
    };
    // Large runs keep all cores busy by themselves, and several at once would need too much memory.
    constexpr std::int64_t most_events_side_by_side = 1'000'000;
    const auto is_large = [&](std::size_t i) {
      return sweep.runs[i].trace && sweep.runs[i].trace->events > most_events_side_by_side;
    };
    parallel_for(found.size(), [&](std::size_t i) {
      if (!is_large(i)) study(i);
    });
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (is_large(i)) study(i);
      if (std::optional<Advice>& own = found[i]) all[&sweep.runs[i]] = std::move(*own);
    }
  }
  return all;
}

Sweep preview(const Sweep& sweep, const Advisor& advisor, const std::vector<std::string>& chosen,
              const Task& task) {
  constexpr std::size_t most_calls_drawn = 400'000;
  const Structure& structure = advisor.structure();
  const std::vector<const Finding*> involved = advisor.involved(chosen);
  const std::string name =
      "Predicted: " + (involved.size() == 1 ? action_of(advisor.advice(), *involved.front())
                                            : fmt::format("{} fixes together", involved.size()));
  const std::size_t most_each =
      most_calls_drawn / (advisor.advice().job.knows_waiting
                              ? std::min(most_played_together, structure.processes().size())
                              : structure.processes().size()) +
      1;
  bool is_cut = false;
  const auto stretch_of = [&](const ProcessStructure& process) {
    Interval stretch{process.reach.start, process.reach.end + 1};
    if (process.calls.size() <= most_each) return stretch;
    const Stage stage = involved.empty() ? outside_loops : involved.front()->stage;
    if (stage < process.loops.size()) stretch.start = process.loops[stage].issued.front();
    const std::size_t end = process.calls_before(structure.trace(), stretch.start) + most_each;
    if (end < process.calls.size()) stretch.end = structure.trace().columns().start[process.calls[end]];
    is_cut = true;
    return stretch;
  };
  std::vector<Replay> replays = advisor.fixed_with_partners(chosen, stretch_of(structure.lead()));
  if (replays.empty()) {
    for (const ProcessStructure& process : structure.processes()) {
      if (process.reach.length() > 0) replays.push_back(advisor.fixed(chosen, process, stretch_of(process)));
    }
  }
  const auto trace = std::make_shared<const Trace>(draw_replays(replays, task.part(0, 0.4)));
  Sweep predicted{.name = sweep.name,
                  .source = Source::Simulated,
                  .device = advisor.has_own_profile() ? advisor.profile().device : sweep.device,
                  .profile = advisor.has_own_profile() ? write_profile(advisor.profile()) : "",
                  .planned_runs = 1};
  Run run = run_of_trace(name, *trace, task.part(0.4, 0.6));
  // A stretch of time is all that was drawn, and a range has to be found in it again.
  const Subject& subject = structure.subject();
  if (sweep.is_of_a_program() || !subject.range.empty()) {
    const Subject drawn{.range = subject.range, .rank = lead_rank_in(*trace, structure)};
    run = with_structure(predicted, run, Structure(trace, drawn));
  }
  // Only an iteration of what was drawn stands for the run.
  if (!sweep.is_of_a_program() || (is_cut && headline_loop(run) == nullptr)) run.program.reset();
  run.name = name;
  run.subject = subject;
  run.samples = {advisor.predict(chosen, task.part(0.7, 1)).time};
  predicted.runs = {std::move(run)};
  return predicted;
}

Trial trial_of(const Advisor& advisor, const std::vector<std::string>& chosen, std::string_view trace_name) {
  std::vector<std::string> titles;
  for (const Finding* finding : advisor.involved(chosen))
    titles.push_back(action_of(advisor.advice(), *finding));
  return make_trial(advisor, chosen, titles, trace_name);
}

}  // namespace copyscope
