#include "gui/state/findings.h"

namespace copyscope {

Findings::Findings(Selection& selection) : selection_(selection) {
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
  if (const auto& lanes = selection_.lanes()) {
    search_.start(
        [sweep = selection_.sweep()->with_only(selection_.index()->run), lanes,
         range = selection_.limit()](const Task& task) {
          return std::make_shared<const Advisor>(advise(
              sweep, sweep.runs.front(),
              std::make_shared<const Structure>(std::shared_ptr<const Trace>(lanes, &lanes->trace),
                                                Subject{range}, lanes->explainer->dependencies(), task),
              {}, task));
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

void Findings::show_evidence(const Finding& finding) {
  selection_.go_to(finding.event);
  emit zoom_requested(finding.evidence);
}

void Findings::toggle_preview(const std::string& rule) {
  std::vector<std::string> rules = previewed_;
  if (std::erase(rules, rule) == 0) {
    std::erase_if(rules, [&](const std::string& each) { return each == bound_rule || rule == bound_rule; });
    rules.push_back(rule);
  } else if (std::ranges::count(advice()->findings, rule, &Finding::rule) > 0) {
    for (const Finding& waiting : advice()->later) std::erase(rules, waiting.rule);
  }
  preview(rules);
}

void Findings::preview(const std::vector<std::string>& rules) {
  previewed_.clear();
  if (!rules.empty())
    std::ranges::transform(advisor_->involved(rules), std::back_inserter(previewed_), &Finding::rule);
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
       rules = previewed_](const Task& task) { return copyscope::preview(sweep, *advisor, rules, task); },
      stack,
      [this](const QString& message) {
        preview({});
        if (!message.isEmpty()) emit failed(message);
      });
}

void Findings::try_out(std::vector<std::string> rules) {
  trial_.start([advisor = advisor_, rules = std::move(rules), name = selection_.run()->name](
                   const Task& /*task*/) { return trial_of(*advisor, rules, name); },
               [this](const Trial& trial) { emit trial_ready(trial.experiment); },
               [this](const QString& message) {
                 if (!message.isEmpty()) emit failed(message);
               });
}

}  // namespace copyscope
