#include "engine/prediction/advice/context.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace copyscope {
namespace {

/// GB/s of the fastest large transfer of a kind of memory, or 0.
double best_speed(const Trace& trace, bool pinned) {
  const EventColumns& events = trace.columns();
  double best = 0;
  for (EventId id = 0; id < trace.size(); ++id) {
    const MemoryKind host = events.kind[id] == EventKind::Upload ? events.source[id] : events.target[id];
    if (is_transfer(events.kind[id]) && events.bytes[id] >= mebibyte &&
        (host == MemoryKind::Pinned) == pinned)
      best = std::max(best, ratio(events.bytes[id], events.end[id] - events.start[id]));
  }
  return std::min(best, 2000.0);
}

}  // namespace

Machine machine_of(const Trace& trace, const AdviceRequest& request) {
  Machine machine{request.profile.value_or(load_profile(default_profile)), request.profile.has_value()};
  machine.pytorch = std::ranges::any_of(trace.tables().names, [](const std::string& name) {
    return name.starts_with("aten::") || name.find("at::native::") != std::string::npos;
  });
  machine.counts_set_up = request.range.empty() && !request.untraced_time && !machine.pytorch;
  if (request.simulated) machine.expected.tracing = {};
  if (machine.profiled) return machine;
  double speed = best_speed(trace, true);
  if (speed < 0.1) {
    // The slowest of PCIe 3, 4 and 5 that could have carried the pageable copies.
    const double seen = best_speed(trace, false);
    speed = seen < 12 ? 12 : seen < 25 ? 25 : std::max(52.0, seen);
  }
  machine.expected = derive_profile(machine.expected, {speed, 1});
  return machine;
}

void fit_link(Replay& replay) {
  for (const EventKind direction : {EventKind::Upload, EventKind::Download}) {
    LinkProfile& link = direction == EventKind::Upload ? replay.profile.upload : replay.profile.download;
    std::vector<double> factors;
    for (const ReplayCall& call : replay.calls) {
      const ReplayWork* copy = lone_transfer(call);
      if (copy != nullptr && copy->kind == direction && copy->memory == MemoryKind::Pinned &&
          copy->bytes >= mebibyte && !is_pitched(replay, call))
        factors.push_back(copy->duration / link.pinned.at(copy->bytes));
    }
    if (factors.empty()) continue;
    std::ranges::sort(factors);
    const double fixed = link.pinned.at(1);
    for (auto& [size, time] : link.pinned.points)
      time = std::max(1.0, fixed + (time - fixed) * factors[factors.size() / 2]);
  }
}

std::string basis_of(const Machine& machine, const Replay& replay, double replay_error) {
  const std::string error =
      fmt::format("Replayed unchanged, the trace is {} its own time{}.",
                  std::abs(replay_error) < 0.001 ? "within 0.1% of"
                                                 : fmt::format("{:.1f}% off", 100 * std::abs(replay_error)),
                  std::abs(replay_error) > 0.03 ? ", so take the predictions as rough" : "");
  if (machine.profiled)
    return fmt::format("{} Changed copies are timed by a profile of {}, from {}.", error,
                       machine.expected.device.name, machine.expected.measured_on);
  return fmt::format(
      "{} There is no profile of this GPU, so it is taken to have what the trace shows: a link of {} and {}. "
      "Savings from waits are fairly sure; "
      "those from faster copies are rough. `copyscope calibrate` there makes a profile.",
      error, format_bandwidth(machine.expected.upload.speed()),
      replay.profile.device.copy_engines < 2 ? "one copy at a time" : "a copy engine for each direction");
}

std::vector<std::string> notes_on(const Replay& replay, const Machine& machine,
                                  const AdviceRequest& request) {
  std::vector<std::string> notes;
  const Trace& trace = *replay.trace;
  if (replay.sampled)
    notes.push_back(fmt::format("The trace is long, so the stretch from {} to {} stands for all of it.",
                                format_duration(static_cast<double>(replay.stretch.start)),
                                format_duration(static_cast<double>(replay.stretch.end))));
  if (trace.tables().lost.total() > 0)
    notes.emplace_back("Records were lost, and the work that they stood for is not replayed.");
  if (!request.range.empty() || replay.sampled) return notes;
  const bool is_program = !request.untraced_time && !request.simulated;
  const auto [first, last] = working_calls(replay);
  Nanoseconds pinning = 0;
  Nanoseconds unpinning = 0;
  for (std::size_t i = 1; last > 0 && i < replay.calls.size(); ++i) {
    const std::string& name = call_name(replay, replay.calls[i]);
    if ((i < first || i > last) && name.find("Host") != std::string::npos &&
        name.find("Memcpy") == std::string::npos)
      (i < first ? pinning : unpinning) += replay.calls[i].time.length();
  }
  if (5 * (pinning + unpinning) > trace.length()) {
    notes.push_back(fmt::format(
        "Pinning memory took {} at the start, and freeing it {} at the end{}. That is paid once, so it is no "
        "finding. Data that crosses only once is cheaper through a small pinned buffer that is reused.",
        format_duration(static_cast<double>(pinning)), format_duration(static_cast<double>(unpinning)),
        is_program ? "; a program's first call also starts CUDA" : ""));
  }
  if (is_program && last > 0 && 2 * replay.calls[first].time.start > trace.length())
    notes.emplace_back(
        fmt::format("Most of the time is before the GPU's first work, and includes the start of CUDA. To "
                    "judge the work alone, name it with {} and choose that range.",
                    machine.pytorch ? "record_function" : "an NVTX range"));
  return notes;
}

std::optional<std::string> idle_note(const Replay& replay) {
  double busy = 0;
  for (const std::size_t i : calls_where(replay, [](const ReplayCall& call) { return !call.work.empty(); })) {
    for (const ReplayWork& work : replay.calls[i].work) busy += work.duration;
  }
  if (3 * busy > static_cast<double>(replay.recorded_time())) return std::nullopt;
  return "The GPU is idle for most of this range all the same, but not for a reason that recurs in it. First "
         "allocations and the loading of kernels are paid once, so judge an iteration after the warm-up.";
}

void locate(Finding& finding, const Replay& replay) {
  const Trace& trace = *replay.trace;
  const EventColumns& events = trace.columns();
  const std::vector<std::size_t>& calls = finding.fix.calls;
  const std::size_t from = calls.size() > 16 ? calls.size() / 2 : 0;
  const ReplayCall& shown = replay.calls[calls[from]];
  const bool in_pause =
      finding.rule == "host-starved" && shown.think > static_cast<double>(10 * shown.time.length());
  const std::size_t calls_shown = in_pause ? 1 : 8;
  finding.event = shown.event;
  Interval& evidence =
      finding.evidence = {shown.time.start - (in_pause ? std::llround(shown.think) : 0), shown.time.end};
  std::optional<Interval> on_gpu;
  for (std::size_t at = from; at < std::min(calls.size(), from + calls_shown); ++at) {
    const ReplayCall& call = replay.calls[calls[at]];
    evidence.end = std::max(evidence.end, call.time.end);
    for (const ReplayWork& work : call.work)
      on_gpu = {on_gpu ? on_gpu->start : events.start[work.event],
                std::max(on_gpu ? on_gpu->end : 0, events.end[work.event])};
  }
  // Where the host ran far ahead, the evidence is on the GPU.
  if (on_gpu && on_gpu->start > evidence.end)
    finding.event = shown.work.empty() ? shown.event : shown.work.front().event;
  if (on_gpu)
    evidence = {on_gpu->start > evidence.end ? on_gpu->start : evidence.start,
                std::max(evidence.end, on_gpu->end)};

  std::map<NameId, std::size_t> sites;
  for (const std::size_t call : calls) ++sites[events.step[replay.calls[call].event]];
  finding.site =
      trace.text(std::ranges::max_element(sites, {}, [](const auto& each) { return each.second; })->first);
  const Interval inside = in_pause ? Interval{shown.time.start - std::llround(0.7 * shown.think),
                                              shown.time.start - std::llround(0.3 * shown.think)}
                                   : shown.time;
  for (EventId id = trace.started_before(inside.start + 1); id-- > 0 && finding.range.empty();) {
    if (events.kind[id] == EventKind::Range && events.end[id] >= inside.end &&
        trace.place(id).process == trace.place(shown.event).process &&
        trace.place(id).thread == trace.place(shown.event).thread) {
      finding.range = range_stem(trace.text(events.name[id]));
      if (in_pause && 4 * finding.evidence.length() > events.end[id] - events.start[id]) finding.event = id;
    }
  }
}

}  // namespace copyscope
