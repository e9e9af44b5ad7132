// The use case behind `copyscope run` and the window's Run button.
#pragma once

#include "engine/app/use_cases/gpu_runner.h"
#include "engine/prediction/model/profile.h"

namespace copyscope {

struct ChosenRunner {
  std::unique_ptr<Runner> runner;
  /// Why it simulates, if "auto" found no GPU. The user must be told.
  std::string fallback_notice{};
};

/// `device` is "auto", a CUDA ordinal, "sim" or "sim:PROFILE". `stand_in` replaces the default profile.
/// Throws an Error or Stopped.
ChosenRunner choose_runner(std::string_view device, const WorkerOptions& options, const std::stop_token& stop,
                           const std::optional<DeviceProfile>& stand_in = {});

/// These are called on the thread of run_sweep, and may be empty.
struct SweepObserver {
  std::function<void(const Sweep& blank)> on_start{};
  /// With the number of runs that are done, and the point in hand.
  std::function<void(std::size_t done, std::size_t point, std::string_view activity)> on_activity{};
  std::function<void(const Run& run)> on_run{};
  /// While tuning simulates the points, before any is run: with the share of them that is done.
  std::function<void(double done)> on_predicting{};
};

/// Runs every point, whatever becomes of the others. If it is stopped, it returns the runs that finished.
Sweep run_sweep(const CheckedExperiment& experiment, Runner& runner, const SweepObserver& observer,
                const std::stop_token& stop);

struct PointChoice {
  std::size_t count = 0;
  std::function<std::size_t(const Sweep& so_far)> next;
  std::function<void(std::size_t point, Run& run)> annotate{};
};
/// As run_sweep, for points that are chosen as it goes.
Sweep run_points(const CheckedExperiment& experiment, Runner& runner, const PointChoice& choice,
                 const SweepObserver& observer, const std::stop_token& stop);

/// In UTC, as 2026-01-31T12:00:00Z.
std::string timestamp_of(std::int64_t seconds_since_1970);
std::string timestamp_now();

}  // namespace copyscope
