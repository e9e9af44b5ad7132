// The few figures that stand beside a run's verdict.
#include <fmt/core.h>

#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

Headline data_headline(const Sweep& sweep, const Run& run) {
  if (run.has_diagnostic("incomplete"))
    return {"Incomplete", "some bytes never arrived", "A step reads bytes that no step has written.", true};
  constexpr const char* method = "Every byte of every buffer is compared with the steps applied on the host.";
  if (run.verified)
    return *run.verified ? Headline{"Verified", "every byte arrived", method}
                         : Headline{"Wrong", "some bytes differ", method, true};
  return {"Not checked", sweep.source == Source::Simulated ? "simulations move no data" : "no data to check",
          "Only a run on a GPU moves data that can be checked."};
}

}  // namespace

std::vector<Headline> headlines(const Sweep& sweep, const Run& whole) {
  const std::optional<Timing> time = whole.time();
  if (!time) return {};

  const Run run = focus_of(whole);
  std::vector<Headline> figures;
  if (const Loop* loop = headline_loop(whole)) {
    figures.push_back(
        {time_text(loop->time.median),
         fmt::format("each of {}, {}", counted(static_cast<std::int64_t>(loop->iterations()), "iteration"),
                     format_spread(loop->time)),
         "The median time of an iteration of the main loop, after its warm-up. Half of them lie within the "
         "spread. The rates and shares beside it are of that loop."});
  }
  if (whole.is_extrapolated() && whole.subject.is_whole()) {
    figures.push_back(
        {time_text(time->median),
         sweep.source == Source::Simulated ? "simulated, and extrapolated" : "end to end, extrapolated",
         "The run is too long to run whole. Its time is worked out from parts of it, in which its loops have "
         "few rounds."});
  } else if (sweep.source == Source::Simulated) {
    figures.push_back({time_text(time->median), "end to end, simulated",
                       "Predicted from a device profile. Nothing was measured."});
  } else if (sweep.experiment.empty()) {
    figures.push_back({time_text(time->median),
                       whole.subject.is_whole() ? "in all, while traced" : "in the range, while traced",
                       "From the first event to the last or, where a range is chosen, the time in that "
                       "range. Tracing slows small calls."});
  } else {
    figures.push_back({time_text(time->median),
                       time->samples > 1 ? "end to end, " + format_spread(*time) : "end to end, one pass",
                       fmt::format("The median of {}, from the first step until the GPU is idle. Half of "
                                   "them lie within the spread.",
                                   counted(time->samples, "untraced pass", "untraced passes"))});
  }
  const bool upload = run.traffic.upload >= run.traffic.download;
  const std::string direction = upload ? "upload" : "download";
  const std::string whose = run.devices.size() > 1 ? fmt::format(" on GPU {}", main_device(run)->id) : "";
  if (const auto rate = find_metric(direction + "_wire_gbps").of(run); rate && sweep.experiment.empty()) {
    // A program does much besides copying, so its bytes over all its time say little.
    figures.push_back({format_bandwidth(rate->value), direction + whose + ", while copying",
                       fmt::format("The {}s' bytes over the time in which they ran.", direction)});
  } else if (const auto overall = find_metric(direction + "_gbps").of(run)) {
    std::string meaning = fmt::format("The {}s' bytes over the end-to-end time.", direction);
    if (const auto wire = find_metric(direction + "_wire_gbps").of(run))
      meaning += fmt::format(" While they ran, they reached {}.", format_bandwidth(wire->value));
    figures.push_back({format_bandwidth(overall->value), direction + ", end to end", meaning});
  }
  if (const DeviceTotals* device = main_device(run)) {
    if (device->kernel > 0 && device->transfer > 0) {
      figures.push_back({format_percent(ratio(device->overlap, device->kernel)),
                         "of kernel time overlapped" + whose,
                         "The share of the time in kernels during which an upload or a download ran too."});
    }
  }
  if (const auto idle = find_metric("idle_percent").of(run)) {
    const std::string gpu = run.devices.size() > 1 ? device_title(run, main_device(run)->id) : "GPU";
    const char* when = headline_loop(whole) != nullptr ? ", in the loop" : "";
    if (run.traced_time) when = ", while traced";
    figures.push_back({format_percent(idle->value / 100), gpu + " idle" + when,
                       "The share of the timeline in which the GPU did nothing."});
  }
  if (!sweep.experiment.empty()) figures.push_back(data_headline(sweep, run));
  return figures;
}

}  // namespace copyscope
