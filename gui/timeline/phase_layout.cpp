#include "gui/timeline/phase_layout.h"

#include <cmath>

namespace copyscope {
namespace {

/// Each phase's share of the width that is left once all have their least.
std::vector<double> phase_weights(const std::vector<Phase>& phases) {
  // All phases together weigh 1 by their time, so this gives the main loop at least 60%.
  constexpr double extra_for_main_loop = 1.5;
  const Nanoseconds whole = phases.back().time.end - phases.front().time.start;
  std::vector<double> weights;
  double sum = 0;
  for (const Phase& phase : phases) {
    const bool is_main_loop = phase.kind == PhaseKind::Loop && phase.loop == 0;
    sum += weights.emplace_back(ratio(phase.time.length() + 1, whole + 1) +
                                (is_main_loop ? extra_for_main_loop : 0));
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

std::vector<IterationBar> iteration_bars(const Loop& loop, const PlacedPhase& placed) {
  constexpr double narrowest_bar = 3;
  const std::size_t count =
      std::min(placed.count, static_cast<std::size_t>(std::max(1.0, placed.width / narrowest_bar)));
  std::vector<IterationBar> bars;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = placed.first + i * placed.count / count;
    const std::size_t end = placed.first + (i + 1) * placed.count / count;
    const double width = placed.width / static_cast<double>(count);
    IterationBar bar{placed.left + static_cast<double>(i) * width, width, first};
    for (std::size_t each = first; each < end; ++each) {
      if (const Nanoseconds time = loop.iteration(each).length(); time > bar.longest)
        std::tie(bar.longest, bar.slowest) = std::pair(time, each);
    }
    bar.mean = (loop.done[end] - loop.done[first]) / static_cast<Nanoseconds>(end - first);
    bar.is_watched = std::ranges::binary_search(loop.watched, bar.slowest);
    bars.push_back(bar);
  }
  return bars;
}

}  // namespace

PhaseLayout::PhaseLayout(std::shared_ptr<const ProgramSummary> program, int width)
    : program_(std::move(program)), width_(width) {
  constexpr double room_for_a_name = 60;
  const std::vector<Phase>& phases = program_->phases;
  const auto count = static_cast<double>(phases.size());
  const double least = std::min(room_for_a_name, width / (2 * count));
  const std::vector<double> weights = phase_weights(phases);
  double left = 0;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    PlacedPhase placed{phases[i], left, least + (width - least * count) * weights[i]};
    left += placed.width;
    bars_.emplace_back();
    if (placed.phase.loop != none) {
      const Loop& loop = program_->loops[placed.phase.loop];
      const bool is_warm_up = placed.phase.kind == PhaseKind::WarmUp;
      placed.first = is_warm_up ? 0 : loop.warm_up;
      placed.count = (is_warm_up ? loop.warm_up : loop.iterations()) - placed.first;
      bars_.back() = iteration_bars(loop, placed);
    }
    phases_.push_back(placed);
  }
}

const PlacedPhase& PhaseLayout::phase_at(double x) const {
  return *std::prev(std::ranges::upper_bound(phases_.begin() + 1, phases_.end(), x, {}, &PlacedPhase::left));
}

std::optional<IterationIndex> PhaseLayout::iteration_at(double x) const {
  const PlacedPhase& placed = phase_at(x);
  const std::vector<IterationBar>& own = bars_[&placed - phases_.data()];
  if (own.empty()) return std::nullopt;
  const auto after = std::ranges::upper_bound(own.begin() + 1, own.end(), x, {}, &IterationBar::left);
  return IterationIndex{placed.phase.loop, std::prev(after)->slowest};
}

double PhaseLayout::x_of(Nanoseconds time) const {
  const PlacedPhase& placed =
      *std::prev(std::ranges::upper_bound(phases_.begin() + 1, phases_.end(), time, {},
                                          [](const PlacedPhase& each) { return each.phase.time.start; }));
  const auto share_of = [time](Interval whole) {
    return std::clamp(ratio(time - whole.start, std::max<Nanoseconds>(1, whole.length())), 0.0, 1.0);
  };
  if (placed.count == 0) return placed.left + placed.width * share_of(placed.phase.time);
  const Loop& loop = program_->loops[placed.phase.loop];
  const std::size_t index =
      std::clamp(loop.iteration_at(time), placed.first, placed.first + placed.count - 1);
  return placed.left + placed.width *
                           (static_cast<double>(index - placed.first) + share_of(loop.iteration(index))) /
                           static_cast<double>(placed.count);
}

Nanoseconds PhaseLayout::time_at(double x) const {
  const PlacedPhase& placed = phase_at(x);
  double share = std::clamp((x - placed.left) / placed.width, 0.0, 1.0);
  Interval within = placed.phase.time;
  if (placed.count > 0) {
    share *= static_cast<double>(placed.count);
    const std::size_t before = std::min(static_cast<std::size_t>(share), placed.count - 1);
    within = program_->loops[placed.phase.loop].iteration(placed.first + before);
    share -= static_cast<double>(before);
  }
  return within.start + std::llround(share * static_cast<double>(within.length()));
}

}  // namespace copyscope
