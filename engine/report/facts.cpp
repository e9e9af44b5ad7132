#include "engine/report/facts.h"

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {

std::vector<Fact> run_facts(const Run& run) {
  std::vector<Fact> facts;
  for (const DeviceTotals& device : run.devices) {
    const auto add_time = [&](const char* label, Nanoseconds time) {
      facts.push_back({label, fmt::format("{} ({})", format_duration(static_cast<double>(time)),
                                          format_percent(ratio(time, device.span)))});
    };
    const auto add_direction = [&](const std::string& name, const DirectionTotals& direction) {
      if (direction.copies == 0) return;
      facts.push_back(
          {name + "ed",
           fmt::format("{} in {}", direction.bytes ? format_size(*direction.bytes) : "unknown bytes",
                       counted(direction.copies, "copy", "copies"))});
      if (const auto rate = direction.wire_bandwidth())
        facts.push_back({name + " on the wire", format_bandwidth(*rate)});
    };
    if (run.devices.size() > 1) facts.push_back({"Device", fmt::format("{} {}", device.id, device.name)});
    facts.push_back({"GPU span", format_duration(static_cast<double>(device.span))});
    if (device.kernels > 0) add_time("In kernels", device.kernel);
    if (device.transfer > 0) add_time("In transfers", device.transfer);
    if (device.kernels > 0 && device.transfer > 0) add_time("In both at once", device.overlap);
    add_time("Idle", device.idle);
    if (device.kernels > 0) facts.push_back({"Kernels", format_count(device.kernels)});
    add_direction("Upload", device.upload);
    add_direction("Download", device.download);
  }
  return facts;
}

}  // namespace copyscope
