#include "engine/boost/payoff.h"

#include <algorithm>
#include <cmath>

namespace copyscope::boosting {
namespace {

/// The smallest size of the last class. Staging gains more on larger copies, so a slice does not flatter it.
constexpr Bytes trial_slice = smallest_staged_copy << (size_classes - 1);
/// Staging takes cores that the program might have used, so it must be clearly faster.
constexpr double most_share_of_drivers_time = 0.85;
/// A gain as large as this is no accident, so the driver is not given more copies to confirm it.
constexpr double share_that_leaves_no_doubt = 0.5;
/// What trying the slower way again may add to the time of the copies.
constexpr double share_for_trials = 0.01;
constexpr int fewest_steps_between_trials = 32;

}  // namespace

std::size_t size_class_of(Bytes bytes) {
  std::size_t size_class = 0;
  while (size_class + 1 < size_classes && bytes >= smallest_staged_copy << (size_class + 1)) ++size_class;
  return size_class;
}

std::vector<double> Payoff::Way::sorted() const {
  std::vector<double> times(nanoseconds_per_byte.begin(),
                            nanoseconds_per_byte.begin() + std::min<std::int64_t>(count, samples));
  std::ranges::sort(times);
  return times;
}

double Payoff::SizeClass::staged_time() const {
  const std::vector<double> times = staged.sorted();
  return times[(times.size() - 1) / 2];
}

bool Payoff::SizeClass::is_measured() const {
  const std::int64_t fewest = std::min(by_driver.count, staged.count);
  if (fewest >= samples) return true;
  return fewest == samples - 1 && staged_time() < share_that_leaves_no_doubt * drivers_time();
}

bool Payoff::SizeClass::staging_pays() const {
  return staged_time() < most_share_of_drivers_time * drivers_time();
}

bool Payoff::SizeClass::is_trial_due(Bytes bytes) const {
  const double loss = std::abs(staged_time() - drivers_time()) * static_cast<double>(bytes);
  return steps_since_trial >= fewest_steps_between_trials &&
         loss <= share_for_trials * static_cast<double>(time_since_trial);
}

Payoff::Step Payoff::next(Bytes remaining) const {
  const SizeClass& sizes = classes_.at(size_class_of(remaining));
  const Bytes trial = remaining >= 2 * trial_slice ? trial_slice : remaining;
  if (!sizes.is_measured()) return {sizes.staged.count < sizes.by_driver.count, trial};
  if (sizes.is_trial_due(trial)) return {!sizes.staging_pays(), trial};
  return {sizes.staging_pays(), remaining};
}

void Payoff::note(Step step, Nanoseconds time) {
  SizeClass& sizes = classes_.at(size_class_of(step.bytes));
  if (sizes.is_measured() && step.is_staged == sizes.staging_pays()) {
    sizes.time_since_trial += time;
    ++sizes.steps_since_trial;
  } else {
    sizes.time_since_trial = sizes.steps_since_trial = 0;
  }
  Way& way = step.is_staged ? sizes.staged : sizes.by_driver;
  way.nanoseconds_per_byte.at(way.count++ % samples) = ratio(time, step.bytes);
}

}  // namespace copyscope::boosting
