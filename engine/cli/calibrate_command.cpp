#include <iostream>

#include "engine/cli/commands.h"
#include "engine/cli/terminal.h"
#include "engine/model/calibration.h"
#include "engine/run/calibrate_device.h"
#include "engine/run/run_sweep.h"
#include "profiling/base/files.h"

namespace copyscope {

int calibrate_command(const CalibrateOptions& options) {
  if (!options.output.empty()) require_writable(options.output);
  const InterruptGuard interrupt;
  const ChosenRunner chosen =
      choose_runner(options.device == "auto" ? "0" : options.device, {}, interrupt.token());
  if (chosen.runner->blank_sweep().source != Source::Measured)
    throw bad_input("Only a real GPU can be calibrated. Give its number.");
  std::string profile;
  {
    ProgressBar bar(calibration_run_count());
    profile = write_profile(calibrate_device(
        *chosen.runner, [&](std::size_t done) { bar.show(done, "calibrating", "measuring"); },
        interrupt.token()));
  }
  if (options.output.empty()) {
    std::cout << profile;
  } else {
    write_file(options.output, profile);
    std::cerr << "Saved. Simulate with it: --device sim:" << options.output << '\n';
  }
  return 0;
}

}  // namespace copyscope
