#include <iostream>

#include "engine/cli/commands.h"
#include "engine/cli/terminal.h"
#include "engine/model/calibration.h"
#include "engine/run/calibrate_device.h"
#include "engine/run/profile_cache.h"
#include "engine/run/run_sweep.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

DeviceProfile measure_profile(const std::string& device, const ReachOptions& reach) {
  const InterruptGuard interrupt;
  const ChosenRunner chosen =
      choose_runner(device == "auto" ? "0" : device, worker_options(reach), interrupt.token());
  ProgressBar bar(calibration_run_count());
  return calibrate_device(
      *chosen.runner, [&](std::size_t done) { bar.show(done, "calibrating", "measuring"); },
      interrupt.token());
}

double parse_link_speed(const std::string& text) {
  const std::string speed = lower(trim(text));
  const std::size_t unit = std::min(speed.size(), speed.find("gb/s"));
  if (text.find("Gb/s") != std::string::npos)
    throw bad_input("--link is in GB/s, and Gb/s could mean bits. Write GB/s, or the bare number.");
  return parse_number(trim(std::string_view(speed).substr(0, unit)));
}

}  // namespace

int calibrate_command(const CalibrateOptions& options) {
  if (!options.output.empty()) require_writable(options.output);
  const Derivation changes{options.link ? std::optional(parse_link_speed(*options.link)) : std::nullopt,
                           options.copy_engines};
  if (options.from.empty() && (changes.link_speed || changes.copy_engines))
    throw bad_input("Name the profile to derive from, as in --from h200.");
  if (lower(trim(options.device)).starts_with("sim"))
    throw bad_input("Only a real GPU can be calibrated. Give its number.");
  const DeviceProfile profile = options.from.empty() ? measure_profile(options.device, options.reach)
                                                     : derive_profile(load_profile(options.from), changes);
  if (options.output.empty()) {
    std::cout << write_profile(profile);
  } else {
    write_file(options.output, write_profile(profile));
    std::cerr << printable("Saved. Simulate with it: --device sim:" + options.output) << '\n';
  }
  if (!options.from.empty()) return 0;
  try {
    cache_profile(profile);
    std::cerr << printable("Findings and tuning on this kind of GPU now use it. It is kept in " +
                           cached_profile_path(profile.device.name).string())
              << '\n';
  } catch (const Error& error) {
    std::cerr << printable(std::string("It could not be kept for later: ") + error.what()) << '\n';
  }
  return 0;
}

}  // namespace copyscope
