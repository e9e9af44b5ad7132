#include "engine/app/use_cases/try_program.h"

#include <fmt/core.h>

#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/remote_messages.h"
#include "engine/app/use_cases/remote_recording.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// This machine or another one. All the runs there use one connection, so a queue is waited for only once.
class TrialMachine {
 public:
  TrialMachine(const TryRequest& request, std::stop_token stop)
      : program_(request.program), stop_(std::move(stop)) {
    if (!request.via.command.empty()) remote_.emplace(request.via, request.timeout, stop_);
  }

  Sweep record(const std::optional<BoostSetting>& setting) {
    if (!remote_) return record_for_trials(program_, setting, stop_);
    remote_->ask({{"record_trial", {{"program", program_}, {"setting", setting}}}}, stop_, {});
    return recording_from(remote_->session());
  }

  TrialRun run(const TrialPlan& plan, const BoostSetting& setting, TrialPurpose purpose) {
    if (!remote_) return run_for_trial(program_, plan, setting, purpose, stop_);
    return remote_->ask(
        {{"trial", {{"program", program_}, {"plan", plan}, {"setting", setting}, {"purpose", purpose}}}},
        stop_, {});
  }

 private:
  TrialProgram program_;
  std::stop_token stop_;
  std::optional<RemoteLink> remote_;
};

std::string name_of_setting(const BoostSetting& setting) {
  return setting.fixes.empty() ? "no fix" : join_words({setting.fixes.begin(), setting.fixes.end()}, "and");
}

Session session_of_trial(std::vector<Sweep> sweeps, const ProgramTrials& trials) {
  Session session{.sweeps = std::move(sweeps), .view = {{"run", "1"}}};
  if (session.sweeps.size() == 1) return session;
  session.view["compare"] = "2";
  session.view["tracks"] = write_track_choices({grouping_named("engines")});
  for (Sweep& sweep : session.sweeps) {
    Run& run = sweep.runs.front();
    sweep.name = run.name += &sweep == &session.sweeps.front() ? ", before" : ", after";
    run.diagnostics.push_back({Severity::Note, tried_on_program, program_trials_sentence(trials)});
  }
  return session;
}

}  // namespace

std::string words_on_runs(const TryRequest& request) {
  return fmt::format(
      "once to record it, and then at most {} times. It gets no input, and its output is not shown.",
      most_runs_of_any_plan(request.fixes.size()) + (request.wants_session ? 1 : 0));
}

TriedProgram try_program(const TryRequest& request, const TryListener& listener,
                         const std::stop_token& stop) {
  TrialMachine machine(request, stop);
  std::vector<Sweep> sweeps{machine.record(std::nullopt)};
  const Run& before = sweeps.front().runs.front();
  for (const Diagnostic& each : before.diagnostics) {
    if (each.severity == Severity::Warning) listener.on_news(each.message);
  }
  const TrialPlan plan =
      plan_trials(advise(sweeps.front(), before, structure_of(before), request.profile), request.fixes);
  if (!plan.not_applicable.empty()) {
    listener.on_news(fmt::format("Not tried, as only a change to the source can fix it: {}.",
                                 join_words(plan.not_applicable, "and")));
  }
  if (plan.trials.size() == 1)
    listener.on_news("No finding can be applied, so it tries what `copyscope boost` does.");
  const RunCounts counts = run_counts(plan);
  const std::size_t recordings = request.wants_session ? 1 : 0;
  const std::size_t most = counts.most + recordings;
  listener.on_news(
      fmt::format("It is recorded. Now it will be run {} to {} times.", counts.fewest + recordings, most));

  std::size_t done = 0;
  const ProgramTrials trials = run_trials(
      plan,
      [&](const BoostSetting& setting, TrialPurpose purpose) {
        listener.on_run(done++, most, name_of_setting(setting),
                        purpose == TrialPurpose::Hashing ? "checking" : "timing");
        return machine.run(plan, setting, purpose);
      },
      listener.on_turn);
  if (request.wants_session) {
    const BoostSetting& all = plan.trials.back().setting;
    listener.on_run(done, most, name_of_setting(all), "recording");
    try {
      sweeps.push_back(machine.record(all));
    } catch (const Error& error) {
      // The times that have been measured are worth having without it.
      listener.on_news(fmt::format("There is no recording with the fixes. {}", error.what()));
    }
  }
  return {trials, session_of_trial(std::move(sweeps), trials)};
}

}  // namespace copyscope
