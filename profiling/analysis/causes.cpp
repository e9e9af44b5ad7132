#include "profiling/analysis/causes.h"

#include <array>

#include "profiling/base/parallel.h"
#include "profiling/structure/coverage.h"

namespace copyscope {
namespace {

void append_part(std::vector<GapPart>& parts, const GapPart& part) {
  if (part.time.length() <= 0) return;
  if (!parts.empty() && parts.back().cause == part.cause && parts.back().culprit == part.culprit) {
    parts.back().time.end = part.time.end;
  } else {
    parts.push_back(part);
  }
}

/// The tracer's wait for the GPU is left out, as the program's work goes on meanwhile. So is a launch that it
/// does not time, which is the program's too.
bool is_tracers_work(std::string_view overhead) {
  return is_tracers(overhead) && overhead != waiting_for_gpu && overhead != untimed_graph;
}

}  // namespace

std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, cause_count> names{
      "kernels",      "overlap", "transfers",      "communication",  "other-work", "host-busy",
      "host-blocked", "event",   "default-stream", "launch-latency", "tracer",     "unknown"};
  return names.at(static_cast<std::size_t>(cause));
}

Nanoseconds TimeBudget::total() const {
  Nanoseconds sum = 0;
  for (const TimeShare& share : shares) sum += share.time;
  return sum;
}

Nanoseconds TimeBudget::time_of(Cause cause) const {
  Nanoseconds sum = 0;
  for (const TimeShare& share : shares) sum += share.cause == cause ? share.time : 0;
  return sum;
}

TimeShare TimeBudget::worst_idleness() const {
  TimeShare worst;
  for (const TimeShare& share : shares) {
    if (is_idle(share.cause) && share.cause != Cause::Tracer && share.time > worst.time) worst = share;
  }
  return worst;
}

Explainer::Explainer(const Trace& trace, const Task& task)
    : Explainer(trace, std::make_shared<const Dependencies>(trace, task)) {}

Explainer::Explainer(const Trace& trace, std::shared_ptr<const Dependencies> graph)
    : trace_(trace), graph_(std::move(graph)), holds_host_(trace.size()) {
  std::map<Place, std::uint32_t> threads;
  for (const Place& place : trace.tables().places)
    thread_of_place_.push_back(
        threads.try_emplace({place.process, place.thread}, threads.size()).first->second);
  blocking_calls_.resize(threads.size());
  tracing_.resize(threads.size());
  const EventColumns& events = trace.columns();
  for (EventId id = 0; id < trace.size(); ++id) {
    if (events.call[id] != none && trace.is_pageable(id)) holds_host_[events.call[id]] = true;
  }
  for (EventId id = 0; id < trace.size(); ++id) {
    if (events.kind[id] == EventKind::Overhead && is_tracers_work(trace.text(events.name[id])))
      tracing_[thread_of_place_[events.place[id]]].add({events.start[id], events.end[id]});
    if (!is_call(events.kind[id])) continue;
    if (!holds_host_[id] && events.kind[id] != EventKind::Sync && !trace.traits(id).blocks() &&
        events.end[id] - events.start[id] <= longest_latency)
      continue;
    holds_host_[id] = true;
    NarrowColumn<EventId>& calls = blocking_calls_[thread_of_place_[events.place[id]]];
    if (calls.empty() || events.end[calls.back()] <= events.start[id]) calls.push_back(id);
  }
}

std::optional<BlockingSplit> Explainer::split_of(EventId call) const {
  const EventColumns& events = trace_.columns();
  if (!holds_host_[call] || events.kind[call] != EventKind::Call) return std::nullopt;
  const EventId last = std::max(call, trace_.started_before(events.end[call]));
  EventId work = call;
  while (work < last && events.call[work] != call) ++work;
  if (work == last || !is_copy(events.kind[work])) return std::nullopt;
  const Wait wait = wait_of(work);
  const Nanoseconds ready =
      wait.blocker == none ? events.start[call] : std::min(events.end[wait.blocker], events.start[work]);
  return BlockingSplit{ready - events.start[call], events.end[call] - ready, wait.blocker};
}

void Explainer::blame_thread(GapPart part, EventId call, std::vector<GapPart>& parts) const {
  const std::vector<Interval>& tracing = tracing_[thread_of_place_[trace_.columns().place[call]]].intervals();
  for (auto each = std::ranges::upper_bound(tracing, part.time.start, {}, &Interval::end);
       each != tracing.end() && each->start < part.time.end; ++each) {
    const Interval own = common_part(part.time, *each);
    append_part(parts, {part.cause, {part.time.start, own.start}, part.culprit});
    append_part(parts, {Cause::Tracer, own});
    part.time.start = own.end;
  }
  append_part(parts, part);
}

void Explainer::explain_host(Interval time, EventId call, std::vector<GapPart>& parts) const {
  if (time.length() <= 0) return;
  const EventColumns& events = trace_.columns();
  const NarrowColumn<EventId>& calls = blocking_calls_[thread_of_place_[events.place[call]]];
  for (std::size_t i = calls.partition_point([&](EventId id) { return events.end[id] <= time.start; });
       i < calls.size() && events.start[calls[i]] < time.end; ++i) {
    const Interval blocked{std::max(time.start, events.start[calls[i]]),
                           std::min(time.end, events.end[calls[i]])};
    blame_thread({Cause::HostBusy, {time.start, blocked.start}}, call, parts);
    blame_thread({Cause::HostBlocked, blocked, calls[i]}, call, parts);
    time.start = blocked.end;
  }
  blame_thread({Cause::HostBusy, time}, call, parts);
}

void Explainer::explain(Interval gap, EventId work, const Wait& wait, std::vector<GapPart>& parts) const {
  const EventColumns& events = trace_.columns();
  const auto take_until = [&gap](Nanoseconds time) {
    const Interval taken{gap.start, std::clamp(time, gap.start, gap.end)};
    gap.start = taken.end;
    return taken;
  };
  const EventId call = events.call[work];
  const bool ordered = wait.reason == WaitReason::Event || wait.reason == WaitReason::DefaultStream ||
                       wait.reason == WaitReason::Guessed;
  const Cause order = wait.reason == WaitReason::DefaultStream ? Cause::DefaultStream : Cause::Event;
  if (call != none) explain_host(take_until(events.start[call]), call, parts);
  if (ordered) append_part(parts, {order, take_until(events.end[wait.blocker]), wait.blocker});
  if (call != none) {
    const Interval in_call = take_until(events.end[call]);
    blame_thread(holds_host_[call] ? GapPart{Cause::HostBlocked, in_call, call}
                                   : GapPart{Cause::LaunchLatency, in_call},
                 call, parts);
  }
  if (gap.length() > longest_latency || (call == none && wait.blocker == none)) {
    append_part(parts, {Cause::Unknown, gap});
  } else {
    append_part(parts, ordered ? GapPart{order, gap, wait.blocker} : GapPart{Cause::LaunchLatency, gap});
  }
}

/// After a device's last work, the thread that issued it has the run to finish.
void Explainer::explain_end(std::uint32_t device, Interval gap, std::vector<GapPart>& parts) const {
  for (EventId id = trace_.started_before(gap.start + 1); id-- > 0;) {
    if (trace_.columns().call[id] == none || trace_.place(id).device != device) continue;
    explain_host(gap, trace_.columns().call[id], parts);
    return;
  }
  append_part(parts, {Cause::Unknown, gap});
}

EventId Explainer::work_after(std::uint32_t device, Interval gap) const {
  const EventColumns& events = trace_.columns();
  for (EventId id = trace_.started_before(gap.end); id < trace_.size() && events.start[id] == gap.end; ++id) {
    if (is_gpu_work(events.kind[id]) && trace_.place(id).device == device) return id;
  }
  return none;
}

std::vector<GapPart> Explainer::parts_of(std::uint32_t device, Interval gap) const {
  const EventId work = work_after(device, gap);
  std::vector<GapPart> parts;
  work == none ? explain_end(device, gap, parts) : explain(gap, work, wait_of(work), parts);
  return parts;
}

void Explainer::each_gap(const OnGap& visit, const Task& task) const {
  const EventColumns& events = trace_.columns();
  std::map<std::uint32_t, Union> devices;
  std::vector<Union*> device_of_place(trace_.tables().places.size());
  std::vector<GapPart> parts;
  for (EventId id = 0; id < trace_.size(); ++id) {
    task.reach(id, trace_.size());
    if (!is_gpu_work(events.kind[id])) continue;
    Union*& known = device_of_place[events.place[id]];
    if (known == nullptr) known = &devices[trace_.place(id).device];
    Union& busy = *known;
    if (const Interval gap{busy.reach, events.start[id]}; gap.length() > 0) {
      parts.clear();
      explain(gap, id, wait_of(id), parts);
      visit(trace_.place(id).device, gap, parts);
    }
    busy.add({events.start[id], events.end[id]});
  }
  for (const auto& [id, busy] : devices) {
    const Interval rest{busy.reach, trace_.length()};
    parts.clear();
    explain_end(id, rest, parts);
    visit(id, rest, parts);
  }
}

std::vector<IdleTimes> Explainer::idle_times(std::span<const TimeFilter> filters, const Task& task) const {
  std::vector<IdleTimes> times(filters.size());
  each_gap(
      [&](std::uint32_t device, Interval /*gap*/, const std::vector<GapPart>& parts) {
        for (std::size_t i = 0; i < filters.size(); ++i) {
          auto& own = times[i][device];
          for (const GapPart& part : parts) {
            const NameId call = part.cause == Cause::HostBlocked ? trace_.columns().name[part.culprit] : 0;
            own[{part.cause, call}] += filters[i].read(part.time).length();
          }
        }
      },
      task);
  return times;
}

std::vector<TimeBudget> Explainer::budgets(const Scope& scope, const Task& task) const {
  IdleTimes idle;
  std::vector<DeviceTotals> devices;
  in_parallel([&] { idle = idle_times({&scope.filter(), 1}, task).front(); },
              [&] { devices = device_totals(trace_, scope); });
  return budgets(scope, std::move(idle), devices);
}

std::vector<TimeBudget> Explainer::budgets(const Scope& scope, IdleTimes idle,
                                           const std::vector<DeviceTotals>& devices) const {
  IdleTimes sums = std::move(idle);
  if (scope.is_by_issue()) {
    for (const DeviceTotals& totals : device_totals(trace_, scope.filter()))
      sums[totals.id][{Cause::OtherWork, 0}] = totals.span - totals.idle;
  }
  for (const DeviceTotals& totals : devices) {
    auto& own = sums[totals.id];
    own[{Cause::Kernels, 0}] = totals.compute - totals.compute_overlap;
    own[{Cause::Overlap, 0}] = totals.compute_overlap;
    own[{Cause::Communication, 0}] = totals.exposed_communication();
    own[{Cause::Transfers, 0}] = totals.transfer - totals.overlap;
    Nanoseconds& other = own.try_emplace({Cause::OtherWork, 0}, totals.span - totals.idle).first->second;
    other -= totals.kernel + totals.transfer - totals.overlap;
  }
  std::vector<TimeBudget> all;
  for (const auto& [device, own] : sums) {
    TimeBudget& budget = all.emplace_back(TimeBudget{device});
    for (const auto& [key, time] : own) {
      if (time > 0) budget.shares.push_back({key.first, trace_.text(key.second), time});
    }
    std::ranges::stable_sort(budget.shares, {},
                             [](const TimeShare& each) { return std::pair(each.cause, -each.time); });
  }
  return all;
}

std::optional<Interval> Explainer::worst_gap(std::uint32_t device, const TimeShare& share,
                                             const Task& task) const {
  std::optional<Interval> worst;
  Nanoseconds most = 0;
  each_gap(
      [&](std::uint32_t own, Interval gap, const std::vector<GapPart>& parts) {
        if (own != device) return;
        Nanoseconds sum = 0;
        for (const GapPart& part : parts) {
          if (part.cause == share.cause &&
              (share.call.empty() || trace_.text(trace_.columns().name[part.culprit]) == share.call))
            sum += part.time.length();
        }
        if (sum > most) std::tie(worst, most) = std::pair(gap, sum);
      },
      task);
  return worst;
}

}  // namespace copyscope
