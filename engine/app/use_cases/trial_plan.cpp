#include "engine/app/use_cases/trial_plan.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/app/use_cases/staging_gain.h"
#include "profiling/base/error.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

using SomeFindings = std::vector<const Finding*>;

/// The library's name for what follows this finding. Empty if nothing does.
std::string library_fix_for(const Finding& finding) {
  switch (finding.form) {
    case Form::Pin:
    case Form::PinWithoutWaiting:
    case Form::PinOneBuffer: return "staging";
    case Form::ReuseMemory:
    case Form::ReuseMemoryWithoutWait: return "reuse";
    case Form::KeepPool: return "pool";
    default: return "";
  }
}

bool drops_a_free_wait(const Finding* finding) {
  return finding->form == Form::ReuseMemoryWithoutWait;
}

/// The library cannot tell the phases apart, so it may drop the wait only if no phase needs it.
bool no_phase_needs_the_wait(const SomeFindings& findings) {
  return std::ranges::all_of(findings, [&](const Finding* phase) {
    return library_fix_for(*phase) != "reuse" || std::ranges::any_of(findings, [&](const Finding* finding) {
             return finding->stage == phase->stage && drops_a_free_wait(finding) && finding->is_checked();
           });
  });
}

/// Fills in the savings from the findings that say what the trial's setting does.
void predict_trial(PlannedTrial& trial, const Advisor& advisor, const SomeFindings& findings) {
  std::vector<std::string> keys;
  std::set<std::string> predicted_fixes;
  std::set<std::pair<std::string, Stage>> covered;
  Nanoseconds sum = 0;
  bool has_later = false;
  // The findings are for pinning in the source, of whose gain staging has only a share.
  const StagingGain staging = trial.setting.fixes.contains("staging")
                                  ? staging_gain(advisor.structure().trace(), advisor.profile())
                                  : StagingGain();
  double not_gained = staging.set_up;
  for (const Finding* finding : findings) {
    const std::string fix = library_fix_for(*finding);
    if (!trial.setting.fixes.contains(fix) || finding->is_upper_bound()) continue;
    // A staged copy holds the host until it has ended, so it cannot gain what an asynchronous one would.
    if (finding->form == Form::PinWithoutWaiting) continue;
    if (fix == "reuse" && drops_a_free_wait(finding) != trial.setting.drops_wait_of_free) continue;
    // Two forms of one fix for one phase save the same time, so only the first counts.
    if (!covered.emplace(fix, finding->stage).second) continue;
    keys.push_back(finding->key);
    predicted_fixes.insert(fix);
    sum += finding->saving;
    has_later = has_later || finding->is_later;
    if (fix == "staging") not_gained += (1 - staging.whole_share) * static_cast<double>(finding->saving);
    if (finding->stage != 0 || !finding->iteration_saving) continue;
    const double share = fix == "staging" ? staging.steady_share : 1;
    trial.iteration_saving = trial.iteration_saving.value_or(0) +
                             std::llround(share * static_cast<double>(*finding->iteration_saving));
  }
  if (predicted_fixes != trial.setting.fixes) {
    trial.iteration_saving.reset();
    return;
  }
  // The advisor would add the fixes that a later finding builds on, which are not applied here.
  if (keys.size() > 1 && !has_later)
    sum = advisor.advice().unchanged.own_time() - advisor.predict(keys).own_time();
  trial.saving = sum - std::llround(not_gained);
}

void find_iterations(TrialPlan& plan, const Structure& structure) {
  // The library counts the launches of all processes together.
  if (std::ranges::count(structure.processes(), true, &ProcessStructure::has_work) != 1) return;
  const Trace& trace = structure.trace();
  std::set<EventId> launches;
  for (EventId id = 0; id < trace.size(); ++id) {
    const EventId call = trace.columns().call[id];
    if (call == none) continue;
    const CallKind kind = trace.traits(call).kind;
    if (kind == CallKind::Launch || kind == CallKind::GraphLaunch) launches.insert(call);
  }
  plan.launches = std::ssize(launches);
  if (structure.lead().loops.empty()) return;

  const Loop& loop = structure.lead().loops.front();
  auto next = launches.begin();
  std::int64_t before = 0;
  for (std::size_t iteration = loop.warm_up; iteration < loop.iterations(); ++iteration) {
    for (; next != launches.end() && trace.columns().start[*next] < loop.issued[iteration]; ++next) ++before;
    if (next == launches.end() || trace.columns().start[*next] >= loop.issued[iteration + 1]) {
      plan.launches_before_iterations.clear();
      return;
    }
    plan.launches_before_iterations.push_back(before);
  }
}

void find_recorded_times(TrialPlan& plan, const Structure& structure, const SomeFindings& findings) {
  const ProcessStructure& lead = structure.lead();
  if (std::ranges::count(structure.processes(), true, &ProcessStructure::has_work) != 1) return;
  const Trace& trace = structure.trace();
  const auto last = std::ranges::find_if(lead.calls.rbegin(), lead.calls.rend(), [&](EventId call) {
    const CallKind kind = trace.traits(call).kind;
    return kind == CallKind::Free || kind == CallKind::SyncDevice || kind == CallKind::SyncStream ||
           kind == CallKind::SyncEvent || structure.dependencies().first_work(call) != none;
  });
  if (last == lead.calls.rend()) return;
  Nanoseconds time = trace.columns().end[*last] - lead.start_up;
  const auto in_main_loop = std::ranges::find_if(findings, [](const Finding* finding) {
    return finding->stage == 0 && finding->iteration_saving && !finding->is_later;
  });
  if (in_main_loop != findings.end() && !lead.loops.empty()) {
    const Loop& loop = lead.loops.front();
    plan.recorded_iteration = (*in_main_loop)->iteration_time;
    const Nanoseconds tracer = std::max<Nanoseconds>(0, loop.time.median - *plan.recorded_iteration);
    time -= tracer * static_cast<Nanoseconds>(loop.iterations());
  }
  plan.recorded_time = time;
}

/// Throws an Error if it cannot be tried. Returns whether the user has asked for a free's wait to go.
bool check_named_fix(const std::string& name, const Advisor& advisor, const SomeFindings& findings) {
  advisor.involved({name});  // This says which findings there are, if the name is not one of them.
  const Finding& finding = *advisor.advice().find(name);
  if (library_fix_for(finding).empty()) {
    throw bad_input(fmt::format(
        "{} needs a change to the source, so it cannot be tried on the program itself. To try it on an "
        "imitation, record the program and use: copyscope try FILE --fix {}",
        in_quotes(name), shell_word(name)));
  }
  if (library_fix_for(finding) != "reuse") return false;
  if (name == finding.rule) return no_phase_needs_the_wait(findings);
  if (drops_a_free_wait(&finding) && !no_phase_needs_the_wait(findings)) {
    throw bad_input(fmt::format(
        "{} drops a wait that the program may need, so it is not tried. With --fix {} the wait is kept.",
        in_quotes(name), finding.rule));
  }
  return drops_a_free_wait(&finding);
}

}  // namespace

bool can_be_applied(const Finding& finding) {
  return !library_fix_for(finding).empty();
}

BoostSetting safe_boost_setting() {
  return {.fixes = {"staging", "reuse", "pool"}};
}

TrialPlan plan_trials(const Advisor& advisor, const std::vector<std::string>& named) {
  const Advice& advice = advisor.advice();
  SomeFindings findings;
  for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
    for (const Finding& finding : *list) findings.push_back(&finding);
  }
  std::set<std::string> named_rules;
  bool drops_wait = false;
  for (const std::string& name : named) {
    drops_wait = check_named_fix(name, advisor, findings) || drops_wait;
    named_rules.insert(advice.find(name)->rule);
  }

  TrialPlan plan;
  PlannedTrial all{.rule = "all"};
  std::set<std::string> seen;
  for (const Finding* finding : findings) {
    if ((!named.empty() && !named_rules.contains(finding->rule)) || !seen.insert(finding->rule).second)
      continue;
    const std::string fix = library_fix_for(*finding);
    if (fix.empty()) {
      plan.not_applicable.push_back(finding->rule);
      continue;
    }
    plan.trials.push_back({finding->rule, {{fix}, drops_wait && fix == "reuse"}});
    all.setting.fixes.insert(fix);
  }
  all.setting.drops_wait_of_free = drops_wait;
  // With nothing to follow, the user still learns what `copyscope boost` does to the program.
  if (plan.trials.empty()) all.setting = safe_boost_setting();
  plan.trials.push_back(all);
  for (PlannedTrial& trial : plan.trials) predict_trial(trial, advisor, findings);
  find_iterations(plan, advisor.structure());
  find_recorded_times(plan, advisor.structure(), findings);
  return plan;
}

}  // namespace copyscope
