#include "engine/prediction/advice/advisor.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include <fmt/core.h>

#include "engine/prediction/advice/doubts.h"
#include "engine/prediction/advice/estimator.h"
#include "profiling/base/parallel.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A finding matters if it saves more than one part in this many of its phase.
constexpr Nanoseconds parts_to_matter = 20;

/// In a loop that downloads and then uploads, the upload is usually made from the download. A fix that needs
/// the two to be independent is therefore unlikely to be allowed.
bool is_unlikely(const Finding& finding) {
  return finding.answer != true && finding.needs.contains(Need::ResultCanWait) &&
         finding.needs.contains(Need::InputsKnownAhead);
}

/// The share of its saving by which a finding is ranked. Each further fact that it needs makes it less
/// likely.
double weight_of(const Finding& finding) {
  constexpr double each_further_need = 0.8;
  constexpr double of_an_upper_bound = 0.5;
  constexpr double if_unlikely = 0.25;
  if (finding.is_upper_bound()) return of_an_upper_bound;
  if (finding.is_counted()) return 1;
  if (is_unlikely(finding)) return if_unlikely;
  return traits_of(finding.form).worth * std::pow(each_further_need, finding.needs.size() - 1);
}

double worth_of(const Finding& finding) {
  return weight_of(finding) * static_cast<double>(finding.saving);
}

/// Of one rule's forms, the best. A checked one is never hidden behind a conditional one.
std::vector<Finding> best_forms(std::vector<Finding> forms) {
  std::ranges::stable_sort(forms, std::greater(), [](const Finding& each) {
    // Answers must not change which forms are offered, or a question would vanish as it was answered.
    return std::pair(!each.refutation, worth_of(each));
  });
  // These forms are about other copies than the rest of their rule's, so they are no alternatives to those.
  const auto stands_apart = [](const Finding& each) {
    return each.form == Form::PassOnDevice || each.form == Form::RestoreOnDevice ||
           each.form == Form::KeepBothWays;
  };
  const auto apart = std::ranges::stable_partition(forms, std::not_fn(stands_apart));
  std::vector<Finding> best;
  for (Finding& form : std::span(forms.begin(), apart.begin())) {
    if (best.empty() || (best.size() == 1 && !best.front().is_checked() && form.is_counted() &&
                         parts_to_matter * form.saving > form.stage_time))
      best.push_back(std::move(form));
  }
  const bool has_first = !best.empty();
  for (Finding& form : apart) {
    if (has_first || form.form != Form::KeepBothWays) best.push_back(std::move(form));
  }
  return best;
}

bool yields(const Finding& finding, const std::vector<Finding>& others) {
  const Rule& rule = rule_called(finding.rule);
  return std::ranges::any_of(others, [&](const Finding& other) {
    if (other.stage != finding.stage || other.is_ruled_out() || is_unlikely(other) ||
        (finding.is_counted() && !other.is_counted()))
      return false;
    return std::ranges::any_of(rule.yields_to, [&](const std::pair<std::string_view, double>& cause) {
      return other.rule == cause.first && ratio(other.saving, finding.saving) >= cause.second;
    });
  });
}

/// The best fix for a copy is not to make it. So that comes before pinning it, even while it is a question.
void put_needless_bytes_first(std::vector<Finding>& findings) {
  if (findings.empty() || findings.front().rule != "pageable-memory") return;
  const Finding& pin = findings.front();
  // With a smaller share of what pinning saves, most of the copies would remain, and need pinning anyway.
  constexpr double least_share = 0.4;
  const auto found = std::ranges::find_if(findings, [&](const Finding& each) {
    return (each.rule == "round-trip" || each.rule == "repeated-transfer") &&
           each.uploads.all.compared() > 0 && each.uploads.all.count(UploadEffect::Resends) == 0 &&
           each.form != Form::KeepBothWays && each.stage == pin.stage &&
           ratio(each.saving, pin.saving) >= least_share;
  });
  if (found != findings.end()) std::rotate(findings.begin(), found, std::next(found));
}

JobFacts job_facts(const Structure& structure, bool lacks_ranks) {
  const std::vector<Rank>& ranks = structure.ranks();
  if (ranks.empty()) return {};
  JobFacts job{.ranks = ranks.size(),
               .lead = ranks[structure.lead_rank()].title,
               .lateness = structure.lateness()[structure.lead_rank()],
               .knows_waiting = !structure.dependencies().collectives().meetings().empty(),
               .lacks_ranks = lacks_ranks || structure.dependencies().collectives().lacks_partners()};
  for (const std::size_t rank : structure.late()) {
    if (rank != structure.straggler()) job.also_late.push_back(ranks[rank].title);
  }
  return job;
}

/// Puts each of `found` into `advised` or `not_advised`, unless it yields to one of `rivals`.
void sort_out(std::span<const Finding> found, const std::vector<Finding>& rivals,
              std::vector<Finding>& advised, std::vector<Finding>& not_advised) {
  for (const Finding& each : found) {
    if (each.is_ruled_out()) {
      not_advised.push_back(each);
    } else if (!yields(each, rivals)) {
      advised.push_back(each);
    }
  }
}

std::vector<const Finding*> counted_among(const std::vector<Finding>& findings) {
  std::vector<const Finding*> counted;
  for (const Finding& each : findings) {
    if (each.is_counted()) counted.push_back(&each);
  }
  return counted;
}

}  // namespace

const Finding* Advice::find(std::string_view key) const {
  for (const auto field : {&Finding::key, &Finding::rule}) {
    for (const std::vector<Finding>* list : {&findings, &later}) {
      const auto found =
          std::ranges::find_if(*list, [&](const Finding& each) { return same_word(each.*field, key); });
      if (found != list->end()) return &*found;
    }
  }
  return nullptr;
}

std::string_view Advice::outlook() const {
  if (!findings.empty()) return "findings";
  return doubt ? "cannot-tell" : "nothing-to-fix";
}

Advisor::Advisor(std::shared_ptr<const Structure> structure, AdviceRequest request, const Task& task)
    : structure_(std::move(structure)),
      request_(std::move(request)),
      estimator_(std::make_shared<const Estimator>(*structure_, request_, task.part(0, 0.2))) {
  const Estimator::State& unchanged = estimator_->unchanged();
  advice_ = {.unchanged = estimator_->predict(unchanged, task),
             .replay_error = estimator_->replay_error(),
             .machine = estimator_->machine(),
             .job = job_facts(*structure_, request_.lacks_ranks),
             .copy_engines = unchanged.replays.front()->profile.device.copy_engines,
             .is_program = request_.is_program,
             .has_loops = estimator_->stages().size() > 1,
             .counts_pinning = estimator_->counts_pinning(),
             .is_estimated = estimator_->is_estimated(),
             .lacks_records = request_.lacks_records || structure_->trace().tables().lost.total() > 0};
  for (const Stage stage : estimator_->stages()) {
    if (stage == outside_loops) continue;
    unchanged_iterations_.emplace_back(estimator_->iteration_time(unchanged, stage, Tracer::AsRecorded, task),
                                       estimator_->iteration_time(unchanged, stage, Tracer::LeftOut, task));
  }
  find_first(task.part(0.2, 0.7));
  find_later(task.part(0.7, 0.95));
  add_bound(task.part(0.95, 1));
  note_pinning(*structure_, advice_);
  if (advice_.findings.empty()) advice_.doubt = doubt_about(*structure_, advice_, estimator_->hidden_share());
}

std::vector<Finding> Advisor::findings_of(const Rule& rule, Stage stage, const Estimator::State& before,
                                          const Task& task) const {
  const Nanoseconds stage_time = estimator_->stage_time(stage);
  const bool is_main = stage == estimator_->stages().front();
  const Loop* loop = stage == outside_loops ? nullptr : &structure_->lead().loops[stage];
  // Nobody wants to hear of a few microseconds.
  constexpr Nanoseconds least_saving = 20 * microsecond;
  // The main loop is held against its own time, so that a long set-up cannot hide what it wastes.
  const Nanoseconds least = std::max(least_saving, is_main ? main_time() / (2 * parts_to_matter)
                                                           : estimator_->working_time() / parts_to_matter);
  std::vector<Estimator::Attempt> attempts = estimator_->attempt(rule, stage, before, task);
  std::vector<Finding> forms;
  for (Estimator::Attempt& each : attempts) {
    Finding& finding = each.finding;
    finding.key = fmt::format("{}@{}", traits_of(finding.form).name,
                              loop == nullptr ? "once" : fmt::format("loop{}", stage + 1));
    for (const Need need : request_.met_needs) finding.met_needs.insert(finding.needs.extract(need));
    finding.stage_time = stage_time;
    finding.is_later = &before != &estimator_->unchanged();
    finding.saving = estimator_->saving_of(each.state) - estimator_->saving_of(before);
    // A question takes the reader's time, so it must be worth more.
    const double weight = finding.is_checked() || !is_main ? 1 : std::min(0.5, weight_of(finding));
    if (weight * static_cast<double>(finding.saving) >= static_cast<double>(least)) forms.push_back(finding);
  }
  forms = best_forms(std::move(forms));
  for (Finding& finding : forms) {
    const Estimator::State& state =
        std::ranges::find(attempts, finding.form, [](const auto& each) { return each.finding.form; })->state;
    finding.predicted = estimator_->predict(state, task);
    if (const auto answer = request_.answers.find(finding.key);
        answer != request_.answers.end() && !finding.is_checked())
      finding.answer = answer->second;
    const Nanoseconds recurring = finding.saving + state.one_off - before.one_off;
    constexpr double wider_without_profile = 1.5;
    const double doubt = traits_of(finding.form).uncertainty *
                         (advice_.machine.profiled ? 1 : wider_without_profile) *
                         static_cast<double>(recurring);
    finding.saving_range = {0, finding.saving};
    if (!finding.is_upper_bound())
      finding.saving_range = {std::max<Nanoseconds>(0, finding.saving - std::llround(doubt)),
                              std::clamp<Nanoseconds>(most_to_gain(finding, before, state), finding.saving,
                                                      finding.saving + std::llround(std::max(0.0, doubt)))};
    if (finding.pinning_at_worst && advice_.counts_pinning) {
      const Nanoseconds dearer = finding.pinning_at_worst->time - finding.pinning.time;
      finding.saving_range.start = std::max<Nanoseconds>(0, finding.saving_range.start - dearer);
    }
    if (loop != nullptr) fill_in_iteration(finding, before, state, task);
  }
  return forms;
}

Nanoseconds Advisor::most_to_gain(const Finding& finding, const PlayedState& before,
                                  const PlayedState& after) const {
  double most = std::min(static_cast<double>(finding.stage_time), estimator_->most_saving(after));
  if (finding.stage != outside_loops)
    most = std::min(most, static_cast<double>(finding.stage_time) -
                              estimator_->iteration_floor(after, finding.stage) *
                                  static_cast<double>(structure_->lead().loops[finding.stage].iterations()));
  most -= static_cast<double>(estimator_->saving_of(before));
  return std::llround(finding.form == Form::LoadAhead ? std::min(most, finding.figures.pauses) : most);
}

void Advisor::fill_in_iteration(Finding& finding, const PlayedState& before, const PlayedState& after,
                                const Task& task) const {
  const Loop& loop = structure_->lead().loops[finding.stage];
  // A late rank can catch up only where there is a trace of the punctual one to hold it against.
  const Interval changed = finding.form == Form::CatchUp ? estimator_->partners().front().traced() : all_time;
  const auto time_of = [&](const PlayedState& state, Tracer tracer) {
    return estimator_->iteration_time(state, finding.stage, tracer, task, changed);
  };
  const auto [traced, untraced] = unchanged_iterations_[finding.stage];
  // A range may hold only a part of each iteration.
  const double share =
      ratio(structure_->scope().filter().read(loop.steady()).length(), loop.steady().length());
  const double in_scope = structure_->scope().is_by_issue() ? std::min(1.0, share) : 1;
  const auto measured = static_cast<double>(loop.time.median);
  // An iteration that is longer than a piece is played only in parts, which are scaled to its measured time.
  const double scale = traced > 0 ? measured / traced : 0;
  finding.iteration_time =
      std::llround(std::max(measured / 20, measured * in_scope - scale * std::max(0.0, traced - untraced)));

  // A fix may move time between iterations, as merging across them does. So the typical one is never said to
  // gain more than they do on average, unless it is as much longer than they are.
  const std::int64_t iterations =
      std::ranges::count_if(std::span(loop.done).subspan(loop.warm_up + 1),
                            [&](Nanoseconds end) { return changed.holds(end - 1); });
  const double on_average = ratio(finding.saving + after.one_off - before.one_off, iterations) *
                            std::max(1.0, measured / std::max(1.0, loop.mean()));
  const double so_far = scale * (finding.is_later ? time_of(before, Tracer::LeftOut) : untraced);
  const double typical = so_far - scale * time_of(after, Tracer::LeftOut);
  // A conversion's time leaves its own iteration, and grows faster than the size of what is converted.
  const bool stays_in_iteration = finding.form == Form::CastOnDevice || finding.form == Form::KeepContiguous;
  const double saving = std::clamp(std::min({typical, stays_in_iteration ? typical : on_average,
                                             so_far - estimator_->iteration_floor(after, finding.stage)}),
                                   0.0, static_cast<double>(finding.iteration_time));
  finding.iteration_saving = std::llround(saving);
  const double left =
      typical > 0 ? scale * time_of(after, Tracer::AsRecorded) + std::max(0.0, typical - saving) : measured;
  finding.predicted_iteration = std::llround(std::max(0.0, left - measured * (1 - in_scope)));
}

/// The time of the main loop. With no loop it is the time from the first work to the last, and at least a
/// tenth of the run.
Nanoseconds Advisor::main_time() const {
  const Nanoseconds time = estimator_->stage_time(estimator_->stages().front());
  if (advice_.has_loops || !request_.is_program) return time;
  const ProcessStructure& lead = structure_->lead();
  const std::size_t first = lead.work_done.partition_point([](Nanoseconds done) { return done == 0; });
  if (first == lead.work_done.size()) return time;
  return std::clamp(lead.work_done.back() - structure_->trace().columns().start[lead.calls[first]], time / 10,
                    time);
}

void Advisor::find_first(const Task& task) {
  const std::vector<Stage> stages = estimator_->stages();
  std::vector<std::vector<Finding>> found(rules().size() * stages.size());
  parallel_for(found.size(), [&](std::size_t i) {
    task.reach(ratio(static_cast<std::int64_t>(i), std::ssize(found)));
    const Rule& rule = rules()[i % rules().size()];
    if (rule.id != bound_rule)
      found[i] = findings_of(rule, stages[i / rules().size()], estimator_->unchanged(), task);
  });
  std::vector<Finding> all;
  for (std::vector<Finding>& each : found) std::ranges::move(each, std::back_inserter(all));
  sort_out(all, all, advice_.findings, advice_.not_advised);
  // The main loop's predictions come first, and then its upper bounds. Its small savings come last, among
  // those of the other phases.
  std::ranges::stable_sort(advice_.findings, std::greater(), [&](const Finding& each) {
    const bool matters = parts_to_matter * each.saving >
                         (each.stage == stages.front() ? main_time() : estimator_->working_time());
    // A one-off phase comes first only if its fix saves more than the loop takes.
    const bool leads = each.stage == stages.front() || each.saving > main_time();
    return std::tuple(each.rule == straggler_rule && matters && leads,
                      matters && !each.is_upper_bound() && leads, matters && leads, matters, worth_of(each));
  });
  put_needless_bytes_first(advice_.findings);
}

void Advisor::find_later(const Task& task) {
  const std::vector<const Finding*> counted = counted_among(advice_.findings);
  if (counted.empty()) return;
  const Stage stage = estimator_->stages().front();
  const Estimator::State state = estimator_->with(counted, task);
  // Fixes that slow each other are alternatives. Nobody would make them all, so nothing can follow on that.
  const Nanoseconds with_all = counted.size() > 1 ? estimator_->predict(state, task).own_time() : 0;
  constexpr double clearly_slower = 1.1;
  const bool are_alternatives = std::ranges::any_of(counted, [&](const Finding* each) {
    return static_cast<double>(with_all) > clearly_slower * static_cast<double>(each->predicted.own_time());
  });
  std::vector<std::vector<Finding>> found(are_alternatives ? 0 : rules().size());
  parallel_for(found.size(), [&](std::size_t i) {
    const auto is_of_rule = [&](const Finding& each) {
      return each.rule == rules()[i].id && each.stage == stage &&
             !(rules()[i].has_sequel && each.is_counted());
    };
    if (rules()[i].id != bound_rule && std::ranges::none_of(advice_.findings, is_of_rule) &&
        std::ranges::none_of(advice_.not_advised, is_of_rule))
      found[i] = findings_of(rules()[i], stage, state, task);
  });
  std::vector<Finding> all = advice_.findings;
  std::erase_if(all, [](const Finding& each) { return each.is_counted(); });
  const std::size_t first_later = all.size();
  for (std::vector<Finding>& each : found) std::ranges::move(each, std::back_inserter(all));
  sort_out(std::span(all).subspan(first_later), all, advice_.later, advice_.not_advised);
  std::ranges::stable_sort(advice_.later, std::greater(), [](const Finding& each) {
    return std::pair(!each.is_upper_bound(), worth_of(each));
  });

  std::vector<std::string> keys;
  for (const std::vector<Finding>* list : {&advice_.findings, &advice_.later})
    std::ranges::transform(counted_among(*list), std::back_inserter(keys), &Finding::key);
  if (keys.size() > 1) advice_.together = predict(keys, task);
}

void Advisor::add_bound(const Task& task) {
  const Stage stage = estimator_->stages().front();
  // The link is named as the limit only if no fix saves a tenth, and if half the bytes would save a fifth.
  const Nanoseconds worthwhile_fix = main_time() / 10;
  const Nanoseconds worthwhile_halving = main_time() / 5;
  const auto is_worth_more = [&](const Finding& each) {
    return each.stage == stage && (each.saving > worthwhile_fix || each.rule == "no-overlap");
  };
  if (std::ranges::any_of(advice_.findings, is_worth_more)) return;
  for (Finding& bound : findings_of(rule_called(bound_rule), stage, estimator_->unchanged(), task)) {
    if (bound.saving < worthwhile_halving) continue;
    bound.figures.time_with_half = bound.predicted.time;
    bound.saving = 0;
    bound.saving_range = {};
    if (bound.iteration_saving) bound.iteration_saving = 0;
    bound.predicted_iteration.reset();
    bound.predicted = advice_.unchanged;
    const auto other_phase =
        std::ranges::find_if(advice_.findings, [&](const Finding& each) { return each.stage != stage; });
    advice_.findings.insert(other_phase, std::move(bound));
  }
}

std::vector<const Finding*> Advisor::involved(const std::vector<std::string>& chosen) const {
  std::vector<const Finding*> wanted;
  for (const std::string& key : chosen) {
    wanted.push_back(advice_.find(key));
    if (wanted.back() != nullptr) continue;
    std::vector<std::string> known;
    for (const std::vector<Finding>* list : {&advice_.findings, &advice_.later})
      std::ranges::transform(*list, std::back_inserter(known), &Finding::rule);
    throw bad_input(fmt::format("{} is not among the findings. {}", in_quotes(key),
                                known.empty() ? "There are none." : suggestion(key, known)));
  }
  const auto is_wanted = [&](const Finding& finding) { return std::ranges::count(wanted, &finding) > 0; };
  const bool builds_on_counted = std::ranges::any_of(advice_.later, is_wanted);
  std::vector<const Finding*> all;
  for (const std::vector<Finding>* list : {&advice_.findings, &advice_.later}) {
    for (const Finding& each : *list) {
      if (each.rule == bound_rule
              ? is_wanted(each) && wanted.size() == 1
              : is_wanted(each) || (builds_on_counted && !each.is_later && each.is_counted()))
        all.push_back(&each);
    }
  }
  return all;
}

Prediction Advisor::predict(const std::vector<std::string>& chosen, const Task& task) const {
  const std::vector<const Finding*> findings = involved(chosen);
  Prediction best = estimator_->predict(estimator_->with(findings, task), task);
  // Nobody would keep a fix that makes the others slower.
  for (const Finding* each : findings) {
    if (each->predicted.own_time() < best.own_time()) best.untraced = each->predicted.untraced;
    best.time = std::min(best.time, each->predicted.time);
  }
  return best;
}

std::vector<Edit> Advisor::edits_of(const Finding& finding, const Replay& replay,
                                    const ProcessStructure& process) const {
  return estimator_->edits_of(finding, replay, process, nullptr);
}

Replay Advisor::fixed(const std::vector<std::string>& chosen, const ProcessStructure& process,
                      Interval stretch) const {
  if (&process == &structure_->lead() && !estimator_->partners().empty())
    return std::move(fixed_with_partners(chosen, stretch).front());
  return fixed(chosen, process, stretch, nullptr);
}

std::vector<Replay> Advisor::fixed_with_partners(const std::vector<std::string>& chosen,
                                                 Interval stretch) const {
  const std::vector<Partner>& partners = estimator_->partners();
  if (partners.empty()) return {};
  const Replay punctual =
      estimator_->replay_stretch(partners.front().process(), partners.front().matching(stretch));
  std::vector<Replay> replays;
  replays.push_back(fixed(chosen, structure_->lead(), stretch, &punctual));
  for (const Partner& partner : partners)
    replays.push_back(fixed(chosen, partner.process(), partner.matching(stretch), &punctual));
  return replays;
}

Replay Advisor::fixed(const std::vector<std::string>& chosen, const ProcessStructure& process,
                      Interval stretch, const Replay* punctual) const {
  Replay replay = estimator_->replay_stretch(process, stretch);
  for (const Finding* finding : in_rule_order(involved(chosen)))
    apply_edits(replay, estimator_->edits_of(*finding, replay, process,
                                             estimator_->is_late(process) ? punctual : nullptr));
  return replay;
}

}  // namespace copyscope
