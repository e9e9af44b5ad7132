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

/// A point whose calls alone would take this many times as long as the best so far is not simulated.
constexpr double hopeless_factor = 8;

/// The cheapest points are simulated first, so that the hopeless ones are never expanded.
std::vector<double> predict_points(const CheckedExperiment& experiment, const DeviceProfile& profile,
                                   const SweepObserver& observer, const std::stop_token& stop) {
  std::vector<std::size_t> order(experiment.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t point) { return experiment.runs[point].cost.operations; });
  std::vector<double> times(order.size(), hopeless);
  double best = hopeless;
  std::int64_t done = 0;
  for (const std::size_t point : order) {
    if (observer.on_predicting) observer.on_predicting(ratio(done++, std::ssize(order)));
    const Program program = experiment.program(point);
    // A piece of a box is counted as an operation, and a graph's operations are no calls.
    const bool all_are_calls = program.frame.shapes.size() == 1;
    const Shortening& shortening = experiment.runs[point].shortening;
    if (program.is_reference || program.expect_incomplete || !experiment.runs[point].refusal.empty() ||
        (all_are_calls &&
         experiment.runs[point].cost.operations * profile.latency.copy_call > hopeless_factor * best))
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

/// A point that has been run, and its time over its predicted time.
struct TriedPoint {
  std::size_t point = 0;
  double error = 1;
};

/// A point's prediction is expected to be off as those of similar points were. A point that is unlike all
/// that have run gets the benefit of the doubt, so that ties are broken by trying something new.
double expected_error(const CheckedExperiment& experiment, std::size_t point,
                      const std::vector<TriedPoint>& tried) {
  constexpr double weight_of_doubt = 0.2;
  constexpr double weight_of_neighbour = 0.1;
  constexpr double optimism = 0.97;  // A little better than the best error so far.
  const double least_error = tried.empty() ? 1 : std::ranges::min(tried, {}, &TriedPoint::error).error;
  double weights = weight_of_doubt;
  double sum = weight_of_doubt * optimism * least_error;
  for (const TriedPoint& each : tried) {
    const auto distance = static_cast<double>(
        settings_that_differ(experiment.runs[point].point, experiment.runs[each.point].point));
    const double weight = weight_of_neighbour / std::max(1.0, distance * distance * distance);
    weights += weight;
    sum += weight * each.error;
  }
  return sum / weights;
}

}  // namespace

std::size_t tuning_runs(std::size_t points) {
  constexpr std::size_t points_for_each_run = 12;
  constexpr std::size_t fewest = 3;
  constexpr std::size_t most = 16;
  return std::min(points, std::clamp(points / points_for_each_run, fewest, most));
}

Sweep tune(const CheckedExperiment& experiment, Runner& runner, std::optional<DeviceProfile> profile,
           const SweepObserver& observer, const std::stop_token& stop) {
  const Sweep blank = runner.blank_sweep();
  if (!profile)
    profile = blank.profile.empty() ? profile_of(blank.device.name).value_or(load_profile(default_profile))
                                    : read_profile(blank.profile, "");
  const std::vector<double> predicted = predict_points(experiment, *profile, observer, stop);
  std::vector<TriedPoint> tried;
  const auto expected = [&](std::size_t point) {
    if (std::ranges::count(tried, point, &TriedPoint::point) > 0) return hopeless;
    return predicted[point] * expected_error(experiment, point, tried);
  };
  const auto next = [&](const Sweep& so_far) {
    if (!tried.empty() && so_far.runs.back().ranked())
      tried.back().error =
          static_cast<double>(so_far.runs.back().time()->median) / predicted[tried.back().point];
    std::vector<std::size_t> points(predicted.size());
    std::iota(points.begin(), points.end(), 0);
    tried.push_back({std::ranges::min(points, {}, expected)});
    return tried.back().point;
  };
  const auto annotate = [&](std::size_t point, Run& run) {
    run.diagnostics.push_back(
        {Severity::Note, "predicted",
         fmt::format("Tuning chose it, and predicted {}.", format_duration(predicted[point]))});
  };
  const auto possible =
      static_cast<std::size_t>(std::ranges::count_if(predicted, [](double time) { return time < hopeless; }));
  if (possible == 0)
    throw bad_input(
        "There is nothing to tune: every variant is a reference, or is incomplete on purpose. Run it "
        "instead.");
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
