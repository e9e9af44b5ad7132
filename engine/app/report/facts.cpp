#include "engine/app/report/facts.h"

#include <array>

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {

std::string cause_title(const TimeShare& share) {
  constexpr std::array<const char*, cause_count> titles{"Kernels alone",
                                                        "Kernels and transfers",
                                                        "Transfers alone",
                                                        "Exposed communication",
                                                        "Other GPU work",
                                                        "Host busy",
                                                        "Host blocked in calls",
                                                        "Waiting for an event",
                                                        "Default stream",
                                                        "Launch latency",
                                                        "Tracer",
                                                        "Unknown"};
  return share.call.empty() ? titles.at(static_cast<std::size_t>(share.cause)) : "Blocked in " + share.call;
}

std::string cause_meaning(const TimeShare& share) {
  switch (share.cause) {
    case Cause::Kernels: return "Kernels ran, and nothing was uploaded or downloaded.";
    case Cause::Overlap: return "Kernels ran during an upload or a download.";
    case Cause::Transfers: return "An upload or a download ran, and no kernel ran.";
    case Cause::Communication:
      return "A collective moved data or waited for another rank, and no other kernel ran.";
    case Cause::OtherWork: return "Only memsets or copies inside the GPU ran.";
    case Cause::HostBusy:
      return "The GPU had nothing to do: the host was in its own code, or issuing other calls.";
    case Cause::HostBlocked:
      return fmt::format("The GPU had nothing to do while the host was held in {}.",
                         share.call.empty() ? "CUDA calls" : share.call);
    case Cause::Event: return "The next work was queued, but its stream had to wait for a CUDA event.";
    case Cause::DefaultStream:
      return "The next work was queued, but the legacy default stream made it wait for another stream.";
    case Cause::LaunchLatency:
      return "The next work had been issued. This is what it takes to get it started.";
    case Cause::Tracer:
      return "The GPU had nothing to do while the tracer held the host. With no tracer, the program does not "
             "spend this time.";
    default: return "The trace does not show why the GPU waited. Another process may have had it.";
  }
}

std::vector<TimeShare> shares_to_show(const TimeBudget& budget) {
  constexpr int most_calls = 3;
  std::vector<TimeShare> shown;
  int calls = 0;
  for (const TimeShare& share : budget.shares) {
    if (share.cause != Cause::HostBlocked || ++calls <= most_calls + 1) {
      shown.push_back(share);
    } else {
      shown.back() = {Cause::HostBlocked, "other calls", shown.back().time + share.time};
    }
  }
  return shown;
}

std::vector<Fact> budget_facts(const TimeBudget& budget) {
  std::vector<Fact> facts;
  for (const TimeShare& share : shares_to_show(budget)) {
    facts.push_back(
        {cause_title(share), fmt::format("{} ({})", format_duration(static_cast<double>(share.time)),
                                         format_percent(ratio(share.time, budget.total())))});
  }
  return facts;
}

std::vector<Fact> totals_facts(const std::vector<DeviceTotals>& devices) {
  std::vector<Fact> facts;
  for (const DeviceTotals& device : devices) {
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
        facts.push_back({name + " while copying", format_bandwidth(*rate)});
    };
    if (devices.size() > 1)
      facts.push_back({"Device", std::string(trim(fmt::format("GPU {} {}", device.id, device.name)))});
    facts.push_back({"GPU span", format_duration(static_cast<double>(device.span))});
    if (device.kernels > 0) add_time("In kernels", device.kernel);
    if (device.communication > 0) {
      add_time("In compute", device.compute);
      add_time("In communication", device.communication);
      add_time("In exposed communication", device.exposed_communication());
    }
    if (device.transfer > 0) add_time("In transfers", device.transfer);
    if (device.kernels > 0 && device.transfer > 0) add_time("In both at once", device.overlap);
    add_time("Idle within it", device.idle);
    if (device.kernels > 0) facts.push_back({"Kernels", format_count(device.kernels)});
    add_direction("Upload", device.upload);
    add_direction("Download", device.download);
  }
  return facts;
}

}  // namespace copyscope
