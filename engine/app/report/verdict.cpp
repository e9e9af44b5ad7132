#include "engine/app/report/verdict.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/app/report/comparison.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A smaller share of overlap is only one operation starting as the last one ends.
constexpr double least_overlap = 0.02;

std::string verdict_on_copies_alone(const Run& run, const DeviceTotals& device) {
  const Nanoseconds time = run.time()->median;
  const bool pageable = device.pageable_copies > 0;
  if (!device.upload.bytes || !device.download.bytes)
    return "The GPU only copies, and the trace does not say how much.";
  if (run.traffic == Traffic{}) return "Managed pages move as they are touched.";
  if (run.traffic.upload > 0 && run.traffic.download > 0) {
    const double both = ratio(device.upload.busy + device.download.busy - device.transfer, device.transfer);
    return both < least_overlap
               ? "Uploads and downloads take turns: they never overlap."
               : fmt::format("Uploads and downloads run together for {} of the time.", format_percent(both));
  }
  const bool upload = run.traffic.upload > 0;
  const char* if_pageable = upload ? "from pageable" : "to pageable";
  return fmt::format("{} {} memory reach {}.", upload ? "Uploads" : "Downloads",
                     pageable ? if_pageable : "through pinned",
                     format_bandwidth(ratio(run.traffic.upload + run.traffic.download, time)));
}

std::string verdict_on_mixed_work(const DeviceTotals& device) {
  // No more can overlap than the shorter of the two. The headline gives the share of kernel time, so this
  // does too unless the kernels are clearly the longer.
  constexpr double clearly_longer = 1.25;
  constexpr double mostly = 0.6;
  const bool kernels_shorter = ratio(device.kernel, device.transfer) <= clearly_longer;
  const double hidden = ratio(device.overlap, kernels_shorter ? device.kernel : device.transfer);
  const bool directions_overlap =
      ratio(device.upload.busy + device.download.busy - device.transfer, device.transfer) > least_overlap;
  if (hidden < least_overlap)
    return directions_overlap ? "Copies and kernels take turns: only uploads and downloads overlap."
                              : "Copies and kernels take turns: nothing overlaps.";
  return fmt::format("Copies and kernels {}: {} of {}.", hidden < mostly ? "partly overlap" : "overlap",
                     format_percent(hidden),
                     kernels_shorter ? "kernel time runs during copies" : "copy time runs during kernels");
}

std::string verdict_on_idleness(const Run& run, const DeviceTotals& device, double busy, bool tiny_copies) {
  const std::int64_t operations = std::max<std::int64_t>(1, device.copies + device.kernels);
  // Gaps that are this long have another cause than the number of operations.
  constexpr double long_gap = 50 * microsecond;
  const bool long_gaps = ratio(run.time()->median - (device.span - device.idle), operations) > long_gap;
  const TimeShare worst = main_budget(run) == nullptr ? TimeShare() : main_budget(run)->worst_idleness();
  const bool in_copies = traits_of(worst.call).copies();
  if (long_gaps && worst.cause == Cause::HostBlocked && !in_copies)
    return fmt::format("The GPU works for {} of the run, and waits while the host is in {}.",
                       format_percent(busy), worst.call);
  if (long_gaps && worst.cause == Cause::HostBusy)
    return fmt::format("The host takes the time: the GPU works for {} of the run.", format_percent(busy));
  if (device.pageable_copies > 0 && !tiny_copies && in_copies)
    return "The GPU spends much of its time waiting for the host to stage pageable memory.";
  if (long_gaps) return fmt::format("The GPU works for only {} of the run.", format_percent(busy));
  if (constexpr std::int64_t few = 3; operations <= few)
    return "The job is so small that starting it and waiting for it take much of the time.";
  return "The pieces are too small: the GPU often waits for the next.";
}

std::string verdict_on_work(const Run& run) {
  if (run.mark() != nullptr) return run.mark()->message;
  if (!run.time()) return "This run failed.";
  if (run.has_diagnostic("incomplete")) return "Part of the data never arrived, so this time proves nothing.";
  if (run.verified == false) return "The data came out wrong, so this time proves nothing.";
  if (!run.trace && (run.has_diagnostic("no-gpu-work") || run.has_diagnostic("not-traced")))
    return "No GPU work was recorded.";
  if (!run.trace) return "This run was timed, but has no timeline.";
  if (run.is_extrapolated() && !run.devices.empty()) {
    // The totals are of the part that was traced, and so is what they are held against.
    Run part = run;
    part.diagnostics.clear();
    if (run.subject.is_whole()) part.samples = {run.trace->tables.length};
    part.traffic = {main_device(run)->upload.bytes.value_or(0), main_device(run)->download.bytes.value_or(0)};
    return "In the part that was run: " + verdict_on_work(part);
  }
  if (headline_loop(run) != nullptr) return loop_verdict(run);
  if (const std::string together = job_verdict(run); !together.empty())
    return fmt::format("The work takes {}; {}.", time_text(run.breakdown->job.ranks.front().time.total()),
                       together);
  if (job_of(run) != nullptr && run.lead_device && run.devices.size() > 1) {
    Run alone = run;
    alone.breakdown.reset();
    return fmt::format("On {}: {}", device_title(run, *run.lead_device), verdict_on_work(alone));
  }
  if (run.program && run.subject.is_whole() && !run.program->devices.empty()) {
    const std::string of_work = verdict_on_work(focus_of(run));
    return run.program->start_up == 0 ? of_work : of_work + " That leaves out CUDA's start-up.";
  }
  const DeviceTotals* device = main_device(run);
  if (device == nullptr || device->span == 0) return "The GPU had nothing to do.";
  if (device->transfer == 0 && run.traffic != Traffic{} && run.devices.size() == 1)
    return "Kernels use host memory directly: there are no copies.";

  if (device->overlap > 0 && device->upload.bytes > run.traffic.upload + mebibyte)
    return "Kernels stall while managed pages move to the GPU, fault by fault.";

  // Tracing lengthens the gaps but hardly the work, so the work is held against the untraced time.
  const double busy = ratio(device->span - device->idle, run.time()->median);
  const bool tiny = ratio(run.traffic.upload + run.traffic.download, device->copies) < tiny_copy;
  constexpr double mostly_busy = 0.6;
  if (busy < mostly_busy) return verdict_on_idleness(run, *device, busy, tiny);
  if (device->transfer == 0) return "Nothing is uploaded or downloaded: all the work is on the GPU.";
  if (tiny && device->kernel == 0 && device->copies > 1 && run.traffic != Traffic{})
    return "The pieces are too small: fixed costs take the time.";
  // These shares are of the timeline, as are those of the bar of causes under the verdict.
  const Nanoseconds drawn = main_budget(run) == nullptr ? run.time()->median : main_budget(run)->total();
  // Where one takes this many times as long as the other, overlapping the two would gain under 5%.
  constexpr Nanoseconds dominates = 20;
  if (device->kernel > dominates * device->transfer)
    return fmt::format("Kernels take the time: transfers are {} of the run.",
                       format_percent(ratio(device->transfer, drawn)));
  if (device->transfer > dominates * device->kernel && device->kernel > 0)
    return fmt::format("Transfers take the time: kernels are {} of the run.",
                       format_percent(ratio(device->kernel, drawn)));
  return device->kernel == 0 ? verdict_on_copies_alone(run, *device) : verdict_on_mixed_work(*device);
}

}  // namespace

std::string verdict(const Run& run) {
  const std::optional<std::string> tracers = tracer_share(run);
  return verdict_on_work(run) +
         (tracers ? fmt::format(" But {} of the time is the tracer's own.", *tracers) : "");
}

std::string format_spread(const Timing& time) {
  const double percent = 100 * time.spread();
  if (percent < 0.095) return fmt::format("±{:.2f}%", percent);
  return fmt::format("±{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string standing(const Sweep& sweep, std::size_t run) {
  const std::vector<std::size_t> rivals = sweep.rivals_of(run);
  const std::optional<std::size_t> fastest = sweep.fastest_of(rivals);
  const auto ranked =
      std::ranges::count_if(rivals, [&](std::size_t each) { return sweep.runs[each].ranked(); });
  if (ranked < 2 || !sweep.runs[run].ranked()) return "";
  // The fastest is held against the slowest, and every other against the fastest.
  const auto time_of = [](const Run& each) { return each.ranked() ? each.time()->median : 0; };
  const std::size_t slowest =
      std::ranges::max(rivals, {}, [&](std::size_t each) { return time_of(sweep.runs[each]); });
  const Run& best = sweep.runs[*fastest];
  const Run& slower = sweep.runs[run == *fastest ? slowest : run];
  const char* which = rivals.size() < sweep.runs.size() ? "variants at these parameters" : "runs";
  const double times = ratio(time_of(slower), time_of(best));
  const bool tie = compare_runs({&sweep, &best}, {&sweep, &slower}).outcome == Outcome::TooClose;
  const std::string factor =
      times < 1.5 ? format_percent(times - 1) + " longer" : format_significant(times) + "× as long";
  const char* caveat = slower.moves_other_data_than(best) ? " They move different amounts of data." : "";
  if (run == *fastest) {
    return tie ? fmt::format("All {} {} are about equal.", ranked, which)
               : fmt::format("The fastest of {} {}. The slowest takes {}.{}", ranked, which, factor, caveat);
  }
  return tie ? fmt::format("About equal to the fastest, {}.", in_quotes(best.label()))
             : fmt::format("Takes {} {} the fastest, {}.{}", factor, times < 1.5 ? "than" : "as",
                           in_quotes(best.label()), caveat);
}

bool is_slowed_by_tracing(const Run& run) {
  constexpr double noticeable = 0.03;
  return run.time() && run.traced_time &&
         std::abs(ratio(*run.traced_time, run.time()->median) - 1) > noticeable;
}

std::string tracing_note(const Run& run) {
  const std::optional<Timing> time = run.time();
  if (!time || !run.traced_time) return "";
  const double change = ratio(*run.traced_time, time->median) - 1;
  return fmt::format("Traced, it took {}: {} {}.", time_text(*run.traced_time),
                     format_percent(std::abs(change)), change < 0 ? "less" : "more");
}

}  // namespace copyscope
