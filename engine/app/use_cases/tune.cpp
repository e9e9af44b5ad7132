#include "engine/app/use_cases/tune.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "engine/app/use_cases/profile_cache.h"
#include "engine/prediction/model/simulator.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr double hopeless = std::numeric_limits<double>::infinity();

/// The cheapest points first, so that those whose calls alone take far longer than the best are never
/// expanded.
std::vector<double> predict_points(const CheckedExperiment& experiment, const DeviceProfile& profile,
                                   const std::stop_token& stop) {
  std::vector<std::size_t> order(experiment.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t point) { return experiment.runs[point].cost.operations; });
  std::vector<double> times(order.size(), hopeless);
  double best = hopeless;
  for (const std::size_t point : order) {
    const Program program = experiment.program(point);
    // A piece of a box is counted as an operation, and a graph's operations are no calls.
    const bool all_are_calls = program.frame.shapes.size() == 1;
    const Shortening& shortening = experiment.runs[point].shortening;
    if (program.is_reference || program.expect_incomplete || !experiment.runs[point].refusal.empty() ||
        (all_are_calls && experiment.runs[point].cost.operations * profile.latency.copy_call > 8 * best))
      continue;
    times[point] = 0;
    for (std::size_t part = 0; part < shortening.parts(); ++part) {
      const Plan plan =
          shortening.cuts.empty() ? experiment.plan(point) : experiment.part(point, part).plan(0);
      times[point] += shortening.weight(part) * static_cast<double>(simulate(plan, profile, stop).length());
    }
    best = std::min(best, times[point]);
  }
  return times;
}

std::size_t settings_that_differ(const Point& a, const Point& b) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) count += a[i] == b[i] ? 0 : 1;
  return count;
}

}  // namespace

std::size_t tuning_runs(std::size_t points) {
  return std::min(points, std::clamp<std::size_t>(points / 12, 3, 16));
}

Sweep tune(const CheckedExperiment& experiment, Runner& runner, std::optional<DeviceProfile> profile,
           const SweepObserver& observer, const std::stop_token& stop) {
  const Sweep blank = runner.blank_sweep();
  if (!profile)
    profile = blank.profile.empty() ? profile_of(blank.device.name).value_or(load_profile(default_profile))
                                    : read_profile(blank.profile, "");
  const std::vector<double> predicted = predict_points(experiment, *profile, stop);
  std::vector<std::size_t> chosen;
  std::vector<double> errors;
  const auto next = [&](const Sweep& so_far) {
    if (!chosen.empty()) {
      const Run& last = so_far.runs.back();
      errors.push_back(last.ranked() ? static_cast<double>(last.time()->median) / predicted[chosen.back()]
                                     : 1);
    }
    // Each point is expected to be off as the points that share its settings were. One that is unlike all
    // that have run gets the benefit of the doubt, so that ties are broken by trying something new.
    const auto expected = [&](std::size_t point) {
      double weights = 0.2;
      double sum = weights * 0.97 * (errors.empty() ? 1 : std::ranges::min(errors));
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        const auto distance = static_cast<double>(
            settings_that_differ(experiment.runs[point].point, experiment.runs[chosen[i]].point));
        if (point == chosen[i]) return hopeless;
        weights += 0.1 / std::max(1.0, distance * distance * distance);
        sum += 0.1 / std::max(1.0, distance * distance * distance) * errors[i];
      }
      return predicted[point] * sum / weights;
    };
    std::vector<std::size_t> points(predicted.size());
    std::iota(points.begin(), points.end(), 0);
    return chosen.emplace_back(std::ranges::min(points, {}, expected));
  };
  const auto annotate = [&](std::size_t point, Run& run) {
    run.diagnostics.push_back(
        {Severity::Note, "predicted",
         fmt::format("Tuning chose it, and predicted {}.", format_duration(predicted[point]))});
  };
  const auto possible =
      static_cast<std::size_t>(std::ranges::count_if(predicted, [](double time) { return time < hopeless; }));
  return run_points(experiment, runner, {std::min(possible, tuning_runs(predicted.size())), next, annotate},
                    observer, stop);
}

std::string tuning_summary(const Sweep& sweep, std::size_t points) {
  const std::optional<std::size_t> best = sweep.fastest();
  if (!best) return "";
  const Run& run = sweep.runs[*best];
  return fmt::format("The best of {} is {}, at {}. {} run.",
                     counted(static_cast<std::int64_t>(points), "point"), run.name,
                     format_duration(static_cast<double>(run.time()->median)),
                     counted(std::ssize(sweep.runs), "was", "were"));
}

}  // namespace copyscope
