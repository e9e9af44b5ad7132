#include "profiling/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace copyscope {
namespace {

/// It reorders the samples, in linear time.
Nanoseconds quantile(std::vector<Nanoseconds>& samples, double share) {
  const double position = std::clamp(share, 0.0, 1.0) * static_cast<double>(samples.size() - 1);
  const auto below = samples.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(samples, below);
  const Nanoseconds rise =
      below + 1 == samples.end() ? 0 : *std::min_element(below + 1, samples.end()) - *below;
  return *below + std::llround((position - std::floor(position)) * static_cast<double>(rise));
}

}  // namespace

Timing summarize(std::vector<Nanoseconds> samples) {
  return {quantile(samples, 0.5), quantile(samples, 0.25), quantile(samples, 0.75), std::ssize(samples)};
}

bool enough_samples(std::vector<Nanoseconds> samples) {
  constexpr std::size_t fewest_stable = 7;
  constexpr std::size_t fewest_in_budget = 3;
  constexpr std::size_t most = 1000;
  constexpr Nanoseconds shortest_stable = 50 * millisecond;
  constexpr Nanoseconds budget = 600 * millisecond;
  constexpr Nanoseconds hard_budget = 20 * second;
  constexpr double tolerance = 0.01;

  const std::size_t count = samples.size();
  const Nanoseconds spent = std::accumulate(samples.begin(), samples.end(), Nanoseconds{0});
  if (count >= most || spent >= hard_budget || (spent >= budget && count >= fewest_in_budget)) return true;
  if (count < fewest_stable || spent < shortest_stable) return false;

  // The rank of the true median among n samples is binomial, whatever their distribution.
  constexpr double deviations_for_95_percent = 1.96;
  const double margin = deviations_for_95_percent * 0.5 / std::sqrt(static_cast<double>(count));
  const Nanoseconds width = quantile(samples, 0.5 + margin) - quantile(samples, 0.5 - margin);
  return ratio(width, 2 * quantile(samples, 0.5)) <= tolerance;
}

}  // namespace copyscope
