#include "engine/app/use_cases/calibrate_device.h"

#include "engine/app/use_cases/run_sweep.h"
#include "engine/experiment/format/yaml.h"
#include "engine/prediction/model/calibration.h"

namespace copyscope {

DeviceProfile calibrate_device(Runner& runner, const std::function<void(std::size_t)>& on_progress,
                               const std::stop_token& stop) {
  std::size_t done = 0;
  DeviceProfile profile = calibrate(runner.blank_sweep().device, [&](const std::string& yaml, bool traced) {
    runner.effort = traced ? Effort::Probe : Effort::UntracedProbe;
    on_progress(std::min(done++, calibration_run_count() - 1));
    Run run;
    runner.run(require_valid(read_experiment(yaml, "probe"), "probe"), 0, run, [](std::string_view) {}, stop);
    if (run.has_diagnostic("unsupported"))
      throw UnsupportedProbe("Calibration failed. " + run.diagnostics.front().message);
    if (run.failed() || (traced && !run.trace))
      throw run_failed("Calibration failed. " +
                       (run.diagnostics.empty() ? "" : run.diagnostics.front().message));
    return Measurement{run.time()->median, traced ? unpack_trace(*run.trace) : Trace()};
  });
  profile.measured_on = timestamp_now().substr(0, std::string_view("2026-01-31").size());
  return profile;
}

}  // namespace copyscope
