#include "gui/state/findings.h"

#include "engine/app/use_cases/fix_variant.h"
#include "engine/app/use_cases/trial_plan.h"
#include "engine/experiment/code/cuda_code.h"
#include "profiling/base/text.h"

namespace copyscope {

Findings::Findings(Document& document, Selection& selection) : document_(document), selection_(selection) {
  connect(&document, &Document::markup_changed, this, [this] {
    if (selection_.lanes() && selection_.run()->markup.answers != answers_) search();
  });
  connect(&selection, &Selection::lanes_changed, this, [this](std::size_t side) {
    if (side == 0) search();
  });
  connect(&selection, &Selection::limit_changed, this, &Findings::search);
  connect(&selection, &Selection::other_changed, this, [this] {
    if (stacking_ || previewed_.empty()) return;
    previewed_.clear();
    preview_.cancel();
    emit preview_changed();
  });
}

void Findings::search() {
  if (!previewed_.empty()) preview({});
  advisor_.reset();
  error_.clear();
  search_.cancel();
  trial_.cancel();
  variant_.cancel();
  if (const std::shared_ptr<const Structure> structure = selection_.structure()) {
    answers_ = selection_.run()->markup.answers;
    search_.start(
        [sweep = selection_.sweep()->with_only(selection_.index()->run), structure](const Task& task) {
          return std::make_shared<const Advisor>(advise(sweep, sweep.runs.front(), structure, {}, task));
        },
        [this](std::shared_ptr<const Advisor> advisor) {
          advisor_ = std::move(advisor);
          emit changed();
        },
        [this](const QString& message) {
          error_ = message.isEmpty() ? "The search was cancelled." : message;
          emit changed();
        });
  }
  emit changed();
}

std::string Findings::outlook() const {
  const Sweep& sweep = *selection_.sweep();
  const std::size_t own = selection_.index()->run;
  const std::optional<std::size_t> best = sweep.fastest_of(sweep.rivals_of(own));
  if (advice()->doubt || !best || !sweep.runs[own].ranked() ||
      compare_runs({&sweep, &sweep.runs[own]}, {&sweep, &sweep.runs[*best]}).outcome != Outcome::Faster)
    return no_findings_text(*advice());
  return "No single fix stands out in this run, but " + in_quotes(sweep.runs[*best].label()) +
         " is faster. Compare the two to see why.";
}

bool Findings::can_add_variant(const Finding& finding) const {
  // In an exercise, making the change is the student's work.
  return !selection_.sweep()->is_of_a_program() && selection_.run()->mark() == nullptr &&
         has_fix_variants(finding.rule);
}

void Findings::add_variant(const Finding& finding) {
  const Sweep& sweep = *selection_.sweep();
  variant_.start(
      [checked = document_.draft().checked(), run = selection_.run()->name, rule = finding.rule,
       profile = sweep.profile](const Task& task) {
        if (checked.runs.empty()) throw bad_input("Fix the errors in the experiment first.");
        return with_fix_variant(
            checked, run_named(checked, run), rule,
            profile.empty() ? load_profile(default_profile) : read_profile(profile, "The session's profile"),
            task);
      },
      [this, before = document_.draft().experiment()](const Experiment& changed) {
        if (document_.draft().experiment() != before) return;
        document_.draft().edit("Add the fix as a variant",
                               [&](Experiment& experiment) { experiment = changed; });
        emit variant_added();
      },
      [this](const QString& message) {
        if (!message.isEmpty()) emit failed(message);
      });
}

void Findings::show_evidence(const Finding& finding) {
  selection_.go_to(finding.event);
  emit evidence_requested({NoteKind::Span, "Here: " + words_of(*advice(), finding).title,
                           finding.evidence.start, finding.evidence.end});
}

void Findings::answer(const std::string& key, std::optional<bool> holds) {
  document_.edit_markup(*selection_.index(), holds ? "Answer" : "Take back an answer", [&](Markup& markup) {
    markup.answers.erase(key);
    if (holds) markup.answers[key] = *holds;
  });
}

void Findings::toggle_preview(const std::string& key) {
  std::vector<std::string> keys = previewed_;
  const Finding& finding = *advice()->find(key);
  if (std::erase(keys, key) == 0) {
    std::erase_if(keys, [&](const std::string& each) {
      return advice()->find(each)->rule == bound_rule || finding.rule == bound_rule;
    });
    keys.push_back(key);
  } else if (!finding.is_later && finding.is_counted()) {
    for (const Finding& waiting : advice()->later) std::erase(keys, waiting.key);
  }
  preview(keys);
}

void Findings::preview(const std::vector<std::string>& keys) {
  previewed_.clear();
  if (!keys.empty())
    std::ranges::transform(advisor_->involved(keys), std::back_inserter(previewed_), &Finding::key);
  preview_.cancel();
  emit preview_changed();
  const auto stack = [this](std::optional<Sweep> prediction) {
    stacking_ = true;
    selection_.compare_with(std::move(prediction));
    stacking_ = false;
  };
  if (previewed_.empty()) {
    stack(std::nullopt);
    return;
  }
  preview_.start(
      [sweep = selection_.sweep()->with_only(selection_.index()->run), advisor = advisor_,
       keys = previewed_](const Task& task) { return copyscope::preview(sweep, *advisor, keys, task); },
      stack,
      [this](const QString& message) {
        preview({});
        if (!message.isEmpty()) emit failed(message);
      });
}

bool Findings::can_try_on_program(const std::vector<std::string>& keys) const {
  return selection_.sweep()->source == Source::Recorded &&
         std::ranges::all_of(keys,
                             [this](const std::string& key) { return can_be_applied(*advice()->find(key)); });
}

void Findings::try_out(std::vector<std::string> keys) {
  if (!can_try_on_program(keys)) return imitate(std::move(keys));
  emit program_wanted(keys);
}

void Findings::imitate(std::vector<std::string> keys) {
  if (!advisor_) return;
  trial_.start([advisor = advisor_, keys = std::move(keys), name = selection_.run()->name](
                   const Task& /*task*/) { return trial_of(*advisor, keys, name); },
               [this](const Trial& trial) { emit trial_ready(trial.experiment); },
               [this](const QString& message) {
                 if (!message.isEmpty()) emit failed(message);
               });
}

}  // namespace copyscope
