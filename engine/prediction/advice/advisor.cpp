#include "engine/prediction/advice/advisor.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/prediction/advice/context.h"
#include "profiling/analysis/ranges.h"
#include "profiling/base/parallel.h"
#include "profiling/base/text.h"

namespace copyscope {

const Finding* Advice::find(std::string_view rule) const {
  for (const std::vector<Finding>* list : {&findings, &later}) {
    const auto found =
        std::ranges::find_if(*list, [&](const Finding& each) { return same_word(each.rule, rule); });
    if (found != list->end()) return &*found;
  }
  return nullptr;
}

Advisor::Advisor(std::shared_ptr<const Trace> trace, AdviceRequest request, const Task& task)
    : trace_(std::move(trace)),
      request_(std::move(request)),
      machine_(machine_of(*trace_, request_)),
      base_(replay_of(*trace_, request_.range, machine_.expected, task.part(0, 0.2))) {
  fit_link(base_);
  base_time_ = std::max(1.0, play(base_, false, task.part(0.2, 0.25)).time);
  untraced_base_time_ = std::max(1.0, play(untraced(base_), false, task.part(0.25, 0.3)).time);
  time_ = request_.untraced_time.value_or(
      request_.range.empty() ? trace_->length() : time_in_range(*trace_, request_.range).length());
  advice_.unchanged = predict(base_);
  advice_.replay_error =
      base_.recorded_time() == 0 ? 0 : base_time_ / static_cast<double>(base_.recorded_time()) - 1;
  advice_.basis = basis_of(machine_, base_, advice_.replay_error);
  advice_.notes = notes_on(base_, machine_, request_);
  // A program's set-up must not hide what its loop wastes, and nobody wants to hear of a microsecond.
  const auto [first, last] = working_calls(base_);
  working_time_ = base_.sampled
                      ? time_
                      : std::clamp(base_.last_work_end - base_.calls[first].time.start, time_ / 10, time_);
  find_first(task.part(0.3, 0.7));
  find_later(task.part(0.7, 0.95));
  add_bound(task.part(0.95, 1));
  if (const auto note = advice_.findings.empty() && !request_.range.empty() ? idle_note(base_) : std::nullopt)
    advice_.notes.push_back(*note);
}

Replay Advisor::untraced(const Replay& replay) const {
  return request_.simulated ? replay : without_tracing(replay, machine_.expected);
}

Prediction Advisor::predict(const Replay& fixed, const Task& task) const {
  const auto scaled = [this](double time, double base) {
    return static_cast<Nanoseconds>(std::llround(static_cast<double>(time_) * time / base));
  };
  const double plain = play(untraced(fixed), false, task).time;
  if (request_.untraced_time) return {scaled(plain, untraced_base_time_)};
  const double traced = play(fixed, false, task).time;
  const bool inflated = untraced_base_time_ < 0.97 * base_time_ || plain < 0.97 * traced;
  return {scaled(traced, base_time_), inflated ? std::optional(scaled(plain, base_time_)) : std::nullopt};
}

std::optional<Finding> Advisor::try_rule(const Rule& rule, Replay& replay, Nanoseconds before,
                                         const Task& task) const {
  Finding finding{std::string(rule.id), rule.apply(replay, machine_)};
  if (finding.fix.calls.empty()) return std::nullopt;
  finding.predicted = predict(replay, task);
  finding.saving = before - finding.predicted.time;
  if (finding.saving < std::max(20 * microsecond, working_time_ / 40)) return std::nullopt;
  locate(finding, base_);
  return finding;
}

void Advisor::find_first(const Task& task) {
  std::vector<std::optional<Finding>> found(rules().size());
  parallel_for(found.size(), [&](std::size_t i) {
    if (rules()[i].id == bound_rule) return;
    Replay replay = base_;
    const double share = 1.0 / static_cast<double>(found.size());
    found[i] = try_rule(rules()[i], replay, time_,
                        task.part(share * static_cast<double>(i), share * static_cast<double>(i + 1)));
  });
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto is_deeper = [&](const std::pair<std::string_view, double>& cause) {
      return std::ranges::any_of(found, [&](const std::optional<Finding>& other) {
        return other && other->rule == cause.first && ratio(other->saving, found[i]->saving) >= cause.second;
      });
    };
    if (found[i] && std::ranges::none_of(rules()[i].yields_to, is_deeper))
      advice_.findings.push_back(*found[i]);
  }
  std::ranges::stable_sort(advice_.findings, std::greater(), &Finding::saving);
}

void Advisor::find_later(const Task& task) {
  if (advice_.findings.empty()) return;
  std::vector<std::string> first;
  std::ranges::transform(advice_.findings, std::back_inserter(first), &Finding::rule);
  Replay replay = fixed(first);
  Prediction so_far = predict(replay, task.part(0, 0));
  for (const Rule& rule : rules()) {
    if (rule.id == bound_rule || advice_.find(rule.id) != nullptr) continue;
    Replay next = replay;
    if (std::optional<Finding> finding = try_rule(rule, next, so_far.time, task.part(0, 0))) {
      so_far = finding->predicted;
      replay = std::move(next);
      advice_.later.push_back(std::move(*finding));
    }
  }
  if (first.size() + advice_.later.size() > 1) advice_.together = so_far;
}

void Advisor::add_bound(const Task& task) {
  if (!advice_.findings.empty() && 10 * advice_.findings.front().saving > time_) return;
  Replay replay = base_;
  std::optional<Finding> bound = try_rule(rules().back(), replay, time_, task);
  // Where the link is busy only for a moment of the whole, something else is the limit.
  if (!bound || 5 * bound->saving < (machine_.counts_set_up ? working_time_ : time_)) return;
  bound->fix.happened += fmt::format(" With half the bytes it would take {}.",
                                     format_duration(static_cast<double>(bound->predicted.time)));
  bound->saving = 0;
  bound->predicted = advice_.unchanged;
  advice_.findings.push_back(std::move(*bound));
}

std::vector<const Finding*> Advisor::involved(const std::vector<std::string>& chosen) const {
  std::vector<const Finding*> wanted;
  for (const std::string& rule : chosen) {
    wanted.push_back(advice_.find(rule));
    if (wanted.back() != nullptr) continue;
    std::vector<std::string> known;
    for (const std::vector<Finding>* list : {&advice_.findings, &advice_.later})
      std::ranges::transform(*list, std::back_inserter(known), &Finding::rule);
    throw bad_input(fmt::format("{} is not among the findings. {}", in_quotes(rule),
                                known.empty() ? "There are none." : suggestion(rule, known)));
  }
  const auto is_wanted = [&](const Finding& finding) { return std::ranges::count(wanted, &finding) > 0; };
  const bool needs_all_first = std::ranges::any_of(advice_.later, is_wanted);
  std::vector<const Finding*> all;
  for (const Finding& first : advice_.findings) {
    if (first.rule == bound_rule ? is_wanted(first) && wanted.size() == 1
                                 : needs_all_first || is_wanted(first))
      all.push_back(&first);
  }
  for (const Finding& later : advice_.later) {
    if (is_wanted(later)) all.push_back(&later);
  }
  return all;
}

Replay Advisor::fixed(const std::vector<std::string>& chosen) const {
  const std::vector<const Finding*> wanted = involved(chosen);
  Replay replay = base_;
  for (const std::vector<Finding>* list : {&advice_.findings, &advice_.later}) {
    for (const Rule& rule : rules()) {
      const auto finding = std::ranges::find(*list, rule.id, &Finding::rule);
      if (finding != list->end() && std::ranges::count(wanted, &*finding) > 0) rule.apply(replay, machine_);
    }
  }
  return replay;
}

}  // namespace copyscope
