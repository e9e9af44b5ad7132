#include "engine/prediction/advice/step_folding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/format.h>

#include "profiling/base/units.h"

namespace copyscope {
namespace {

struct Folded {
  std::size_t form = 0;  ///< The same for those that differ only in their times.
  TimedStep own{};
  std::size_t times = 1;
  std::vector<Folded> body{};
};

std::string text_of_form(const Step& step) {
  std::string text = std::to_string(static_cast<int>(step.kind));
  for (const Field& field : step.fields.given) text += fmt::format(" {}={}", field.name, field.text);
  for (const Step& inner : step.steps) text += text_of_form(inner);
  return text;
}

/// Makes `mean`, which is of `count` rounds, the mean of one more.
void add_round(std::span<Folded> mean, std::span<const Folded> round, double count) {
  for (std::size_t i = 0; i < mean.size(); ++i) {
    TimedStep& own = mean[i].own;
    own.pause += (round[i].own.pause - own.pause) / (count + 1);
    own.duration += (round[i].own.duration - own.duration) / (count + 1);
    add_round(mean[i].body, round[i].body, count);
  }
}

class Folder {
 public:
  std::vector<Folded> fold(const std::vector<TimedStep>& steps) {
    constexpr std::size_t longest_period = 200;
    for (const TimedStep& step : steps) list_.push_back({form(text_of_form(step.step)), step});
    for (std::size_t period = 1; period <= longest_period;) period = fold_period(period) ? 1 : period + 1;
    return std::move(list_);
  }

 private:
  std::size_t form(const std::string& text) { return forms_.try_emplace(text, forms_.size()).first->second; }

  bool repeats(std::size_t at, std::size_t next, std::size_t period) const {
    return next + period <= list_.size() &&
           std::ranges::equal(std::span(list_).subspan(at, period), std::span(list_).subspan(next, period),
                              {}, &Folded::form, &Folded::form);
  }

  /// A pause before a row of launches must not be spread between them, where the GPU would hide it.
  bool leads_with_a_pause(std::size_t at, std::size_t times) const {
    // The first pause stands out if it is this many times the mean of the others, and this much more.
    constexpr double far_longer = 8;
    constexpr double margin = 20 * microsecond;
    double rest = 0;
    for (const Folded& each : std::span(list_).subspan(at + 1, times - 1)) rest += each.own.pause;
    return list_[at].own.pause > margin + far_longer * rest / static_cast<double>(times - 1);
  }

  bool fold_period(std::size_t period) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < list_.size(); ++kept) {
      std::size_t times = 1;
      while (repeats(at, at + times * period, period)) ++times;
      if (times == 1 || (period == 1 && leads_with_a_pause(at, times))) {
        if (kept != at) list_[kept] = std::move(list_[at]);
        ++at;
        continue;
      }
      const auto first = std::span(list_).subspan(at, period);
      Folded loop{.times = times, .body = {first.begin(), first.end()}};
      std::string text = fmt::format("{} times", times);
      for (const Folded& each : first) text += fmt::format(" {}", each.form);
      loop.form = form(text);
      for (std::size_t round = 1; round < times; ++round)
        add_round(loop.body, std::span(list_).subspan(at + round * period, period),
                  static_cast<double>(round));
      list_[kept] = std::move(loop);
      at += times * period;
    }
    const bool changed = kept < list_.size();
    list_.resize(kept);
    return changed;
  }

  std::vector<Folded> list_;
  std::map<std::string, std::size_t> forms_;
};

/// With three significant digits.
std::string rounded_time(double time) {
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(std::max(1.0, time))) - 2));
  return format_exact({Dimension::Duration, std::llround(std::round(time / unit) * unit)});
}

std::vector<Step> steps_of(const std::vector<Folded>& list) {
  // Our own executor takes about this long between two calls.
  constexpr double shortest_pause = 1.5 * microsecond;
  std::vector<Step> steps;
  for (const Folded& each : list) {
    if (each.times > 1) {
      steps.push_back({StepKind::Repeat, {{{"times", std::to_string(each.times)}}}, steps_of(each.body)});
      continue;
    }
    if (each.own.pause >= shortest_pause)
      steps.push_back({StepKind::Host, {{{"duration", rounded_time(each.own.pause)}}}});
    Step& step = steps.emplace_back(each.own.step);
    if (each.own.duration > 0)
      (step.steps.empty() ? step : step.steps.front())
          .fields.set("duration", rounded_time(each.own.duration));
  }
  return steps;
}

}  // namespace

std::vector<Step> fold_steps(const std::vector<TimedStep>& steps) {
  return steps_of(Folder().fold(steps));
}

}  // namespace copyscope
