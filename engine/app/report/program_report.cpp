#include "engine/app/report/program_report.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/text_table.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string copies_text(const ProgramSummary& program, const DeviceTotals& device) {
  const char* memory = 2 * program.pageable_time > device.transfer ? "pageable " : "";
  // One direction is named alone if it takes this many times as long as the other.
  constexpr Nanoseconds far_longer = 10;
  if (device.upload.busy > far_longer * device.download.busy) return fmt::format("{}uploads", memory);
  if (device.download.busy > far_longer * device.upload.busy) return fmt::format("{}downloads", memory);
  return fmt::format("{}copies", memory);
}

}  // namespace

const Loop* headline_loop(const Run& run) {
  return run.program && run.program->is_about_loop ? run.program->main_loop() : nullptr;
}

Run focus_of(const Run& run) {
  Run focus = run;
  if (!run.program || run.program->devices.empty() ||
      (headline_loop(run) == nullptr && !run.program->subject.is_whole()))
    return focus;
  focus.program.reset();
  focus.samples = {run.program->counted_time};
  focus.devices = run.program->devices;
  focus.budgets = run.program->budgets;
  if (headline_loop(run) == nullptr) return focus;
  focus.traffic = {};
  for (const DeviceTotals& device : focus.devices) {
    focus.traffic.upload += device.upload.bytes.value_or(0);
    focus.traffic.download += device.download.bytes.value_or(0);
  }
  return focus;
}

std::string loop_verdict(const Run& run) {
  const Run focus = focus_of(run);
  const Loop& loop = *headline_loop(run);
  // The shares are of the whole loop, so they do not fit the median if the mean is far from it.
  const std::string start =
      fmt::format("Each iteration takes {}{}", time_text(loop.time.median),
                  loop.is_uneven() ? fmt::format(", but {} on average", format_duration(loop.mean())) : "");
  const auto sentence = [&](const std::string& rest) {
    return fmt::format("{}; {}.", start,
                       loop.is_uneven() ? boost::replace_first_copy(rest, " of it", " of that") : rest);
  };
  if (const std::string together = job_verdict(run); !together.empty()) return sentence(together);
  const DeviceTotals* device = main_device(focus);
  const TimeBudget* budget = main_budget(focus);
  if (device == nullptr || budget == nullptr) return start + '.';

  // Between operations that are this close, it is their number that keeps the GPU waiting.
  const bool short_gaps = ratio(device->idle, device->copies + device->kernels) < longest_latency;
  // However short a gap is, the host spends it on staging if the copies are pageable and not tiny.
  const bool stages = 2 * device->pageable_copies > device->copies &&
                      ratio(focus.traffic.upload + focus.traffic.download, device->copies) >= tiny_copy;
  const std::string in_copies = "{} of it goes to " + copies_text(*run.program, *device);
  const std::string between = "for {} of it the GPU waits for the host's next call";
  std::map<std::string, Nanoseconds> parts;
  for (const TimeShare& share : budget->shares) {
    // The verdict gives the tracer's share a sentence of its own.
    if (share.cause == Cause::Tracer) continue;
    const CallTraits call = traits_of(share.call);
    std::string part = between;
    if (share.cause == Cause::Kernels || share.cause == Cause::Overlap || share.cause == Cause::OtherWork) {
      part = "{} of it is in kernels";
    } else if (share.cause == Cause::Communication) {
      part = "{} of it is in collectives";
    } else if (share.cause == Cause::Transfers || (call.copies() && (!short_gaps || stages))) {
      part = in_copies;
    } else if (share.cause == Cause::HostBusy && !short_gaps) {
      part = "for {} of it the GPU is idle while the host works";
    } else if (share.cause == Cause::HostBlocked && (!short_gaps || call.manages_memory())) {
      part = "for {} of it the GPU is idle while the host is in " + share.call;
    } else if (share.cause >= Cause::Event && share.cause != Cause::LaunchLatency) {
      part = share.cause == Cause::Unknown ? "for {} of it the GPU is idle, and the trace does not say why"
                                           : "for {} of it the GPU waits for work in other streams";
    }
    parts[part] += share.time;
  }
  const auto largest = std::ranges::max_element(parts, {}, [](const auto& each) { return each.second; });
  if (largest == parts.end()) return start + '.';
  std::string words = largest->first;
  words.replace(words.find("{}"), 2, format_percent(ratio(largest->second, budget->total())));
  return sentence(job_of(run) == nullptr ? words
                                         : fmt::format("on {}, {}", device_title(run, device->id), words));
}

std::optional<std::string> tracer_share(const Run& run) {
  constexpr double misleading = 0.2;
  // An experiment's time is taken with no tracer.
  if (!run.program) return std::nullopt;
  const Run focus = focus_of(run);
  const TimeBudget* budget = main_budget(focus);
  const double share = budget == nullptr ? 0 : ratio(budget->time_of(Cause::Tracer), budget->total());
  return share < misleading ? std::nullopt : std::optional(format_percent(share));
}

std::string phase_title(const ProgramSummary& program, const Phase& phase) {
  if (phase.kind == PhaseKind::StartUp) return "CUDA's start-up";
  // A stretch of time may begin or end anywhere in a loop.
  if (program.subject.stretch && phase.kind == PhaseKind::SetUp) return "Before these iterations";
  if (program.subject.stretch && phase.kind == PhaseKind::End) return "After these iterations";
  if (phase.loop == none) return capitalized(std::string(name_of(phase.kind)));
  const Loop& loop = program.loops[phase.loop];
  const std::size_t count = phase.kind == PhaseKind::WarmUp ? loop.warm_up : loop.iterations() - loop.warm_up;
  return fmt::format(
      "{}{}: {}", capitalized(std::string(name_of(phase.kind))),
      phase.loop > 0 && phase.kind == PhaseKind::Loop ? fmt::format(" {}", phase.loop + 1) : "",
      counted(static_cast<std::int64_t>(count), "iteration"));
}

std::string difference_text(const IterationDifference& difference) {
  using Sort = IterationDifference::Sort;
  const auto amount = [&](std::int64_t count, Nanoseconds time) {
    if (count == 0) return std::string("none");
    return difference.sort == Sort::HostPause || difference.count == difference.usual_count
               ? time_text(time)
               : fmt::format("{}× in {}", format_count(count), time_text(time));
  };
  constexpr std::size_t longest_name = 60;
  const std::string name =
      difference.name.substr(0, std::min(difference.name.find_first_of("(<", 1), longest_name));
  return fmt::format(
      "{}: {}, usually {}", difference.sort == Sort::HostPause ? "The host's own time before " + name : name,
      amount(difference.count, difference.time), amount(difference.usual_count, difference.usual_time));
}

std::string phase_report(const Run& run, const Structure& structure) {
  if (!run.program || run.program->phases.size() + run.program->loops.size() < 2) return "";
  const ProgramSummary& program = *run.program;
  std::vector<TextRow> rows{{"phase", "from", "takes", ""}};
  for (const Phase& phase : program.phases) {
    rows.push_back(
        {phase_title(program, phase), time_text(phase.time.start), time_text(phase.time.length()), ""});
    if (phase.kind != PhaseKind::Loop) continue;
    const Loop& loop = program.loops[phase.loop];
    rows.back().back() = fmt::format("{} each, half of them from {} to {}{}", time_text(loop.time.median),
                                     time_text(loop.time.low), time_text(loop.time.high),
                                     loop.range.empty() ? "" : ", by the range " + loop.range);
  }
  std::string text = '\n' + format_table(rows, "lrrl", 1);
  const Loop* loop = program.main_loop();
  if (loop != nullptr && !loop->watched.empty())
    text += fmt::format("The loop's figures leave out the {} in which the recorder gathered evidence.\n",
                        counted(std::ssize(loop->watched), "iteration"));
  const std::size_t slowest = loop == nullptr ? 0 : loop->slowest();
  // The slowest iteration stands out if it takes half as long again as the median.
  if (loop == nullptr || 2 * loop->iteration(slowest).length() < 3 * loop->time.median)
    return printable(text);
  text +=
      fmt::format("The slowest iteration is number {}, at {}. It takes {}.\n",
                  format_count(static_cast<std::int64_t>(slowest) + 1),
                  time_text(loop->iteration(slowest).start), time_text(loop->iteration(slowest).length()));
  constexpr std::size_t most_shown = 3;
  const std::vector<IterationDifference> differences = differences_of_iteration(structure, *loop, slowest);
  for (std::size_t i = 0; i < std::min(most_shown, differences.size()); ++i)
    text += "  " + difference_text(differences[i]) + '\n';
  return printable(text);
}

}  // namespace copyscope
