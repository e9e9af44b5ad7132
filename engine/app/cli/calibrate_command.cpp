#include <iostream>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/use_cases/calibrate_device.h"
#include "engine/app/use_cases/profile_cache.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/prediction/model/calibration.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

DeviceProfile measure_profile(const std::string& device, const ReachOptions& reach,
                              const std::stop_token& stop) {
  const ChosenRunner chosen = choose_runner(device == "auto" ? "0" : device, worker_options(reach), stop);
  ProgressBar bar(calibration_run_count());
  return calibrate_device(
      *chosen.runner, [&](std::size_t done) { bar.show(done, "calibrating", "measuring"); }, stop);
}

void keep_for_later(const DeviceProfile& profile) {
  if (!profile.derived.empty())
    tell("This machine lacks some of CUDA's features, so it has " + profile.derived + '.');
  try {
    cache_profile(profile);
    tell("Findings and tuning on this kind of GPU now use it. It is kept in " +
         cached_profile_path(profile.device.name).string());
  } catch (const Error& error) {
    tell(std::string("It could not be kept for later: ") + error.what());
  }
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
  std::optional<Destination> destination;
  if (!options.output.empty())
    destination.emplace(options.output, OutputKind::Profile, std::vector{options.from});
  const Derivation changes{options.link ? std::optional(parse_link_speed(*options.link)) : std::nullopt,
                           options.copy_engines};
  if (options.from.empty() && (changes.link_speed || changes.copy_engines))
    throw bad_input("Name the profile to derive from, as in --from h200.");
  if (lower(trim(options.device)).starts_with("sim"))
    throw bad_input("Only a real GPU can be calibrated. Give its number.");
  const InterruptGuard interrupt;
  const DeviceProfile profile = options.from.empty()
                                    ? measure_profile(options.device, options.reach, interrupt.token())
                                    : derive_profile(load_profile(options.from), changes);
  const InterruptsHeld held;
  if (options.from.empty()) keep_for_later(profile);
  if (!destination) {
    std::cout << write_profile(profile) << std::flush;
    return 0;
  }
  const Written written = destination->write(text_filler(write_profile(profile)));
  tell("Saved. Simulate with it: --device sim:" + written.path.string() + '\n' + written.notice);
  return 0;
}

}  // namespace copyscope
