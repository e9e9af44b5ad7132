#include "engine/boost/payoff.h"

#include <algorithm>

namespace copyscope::boosting {
namespace {

/// The smallest size of the last class. Staging gains more on larger copies, so a slice does not flatter it.
constexpr Bytes trial_slice = smallest_staged_copy << (size_classes - 1);
/// Staging takes cores that the program might have used, so it must be clearly faster.
constexpr double most_share_of_drivers_time = 0.85;

}  // namespace

std::size_t size_class_of(Bytes bytes) {
  std::size_t size_class = 0;
  while (size_class + 1 < size_classes && bytes >= smallest_staged_copy << (size_class + 1)) ++size_class;
  return size_class;
}

double Payoff::Way::median() const {
  auto sorted = nanoseconds_per_byte;
  std::ranges::sort(sorted);
  return sorted[samples / 2];
}

bool Payoff::SizeClass::staging_pays() const {
  return staged.median() < most_share_of_drivers_time * by_driver.median();
}

Payoff::Step Payoff::next(Bytes remaining) const {
  const SizeClass& sizes = classes_.at(size_class_of(remaining));
  const Bytes trial = remaining >= 2 * trial_slice ? trial_slice : remaining;
  if (!sizes.is_measured()) return {sizes.staged.count < sizes.by_driver.count, trial};
  if (sizes.steps_since_trial >= sizes.interval) return {!sizes.staging_pays(), trial};
  return {sizes.staging_pays(), remaining};
}

void Payoff::note(Step step, Nanoseconds time) {
  SizeClass& sizes = classes_.at(size_class_of(step.bytes));
  const bool was_measured = sizes.is_measured();
  const bool paid = sizes.staging_pays();
  Way& way = step.is_staged ? sizes.staged : sizes.by_driver;
  way.nanoseconds_per_byte.at(way.count++ % samples) = ratio(time, step.bytes);
  if (!was_measured) return;

  if (sizes.staging_pays() != paid) {
    sizes.interval = shortest_interval;
    sizes.steps_since_trial = 0;
  } else if (step.is_staged != paid) {
    sizes.interval = std::min(2 * sizes.interval, longest_interval);
    sizes.steps_since_trial = 0;
  } else {
    ++sizes.steps_since_trial;
  }
}

}  // namespace copyscope::boosting
