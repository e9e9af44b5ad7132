// A played replay as a Trace, for previews.
#include <cmath>
#include <deque>
#include <utility>

#include "engine/prediction/replay/partners.h"
#include "engine/prediction/replay/playback.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

class ReplayDrawer {
 public:
  ReplayDrawer(const Replay& replay, TraceBuilder& builder)
      : replay_(replay), trace_(*replay.trace), builder_(builder) {}

  OnPlayedWork work_drawer() {
    return [this](const ReplayWork& work, std::uint32_t call, Interval time) { draw_work(work, call, time); };
  }

  /// All but the work, which is drawn as it is played.
  void draw(Playback played) {
    played_ = std::move(played);
    Nanoseconds recorded_end = replay_.stretch.start;
    for (std::uint32_t i = 0; i < replay_.calls.size(); ++i) {
      const ReplayCall& call = replay_.calls[i];
      recorded_end = std::max(recorded_end, call.time.end);
      for (const ReplayWork& work : call.work) {
        if (work.event != none) recorded_end = std::max(recorded_end, trace_.columns().end[work.event]);
      }
      if (call.removed || call.event == none) continue;
      add(trace_.event(call.event), played_.calls[i], i + 1);
      if (!replay_.streams.empty())
        draw_faults(call.faults, EventKind::Download, replay_.stream_places[call.wait.stream],
                    played_.calls[i].start - std::llround(call.pause));
    }
    draw_ranges();
    builder_.cover(replay_.stretch.start,
                   played_.end + std::max<Nanoseconds>(
                                     0, std::min(trace_.length(), replay_.stretch.end) - recorded_end));
  }

 private:
  void add(Event event, Interval time, std::uint32_t correlation) {
    event.start = time.start;
    event.end = time.end;
    for (NameId* name : {&event.name, &event.step, &event.collective, &event.group})
      *name = builder_.intern(trace_.text(*name));
    builder_.add(event, correlation);
  }

  void draw_faults(const Faults& faults, EventKind kind, Place device, Nanoseconds start) {
    if (faults.bytes == 0) return;
    device.stream = none;
    add({.bytes = faults.bytes,
         .place = device,
         .kind = kind,
         .source = MemoryKind::Managed,
         .target = MemoryKind::Managed},
        {start, start + std::llround(faults.time)}, 0);
  }

  void draw_work(const ReplayWork& work, std::uint32_t call, Interval time) {
    Event event = work.event == none ? Event{.source = MemoryKind::Managed, .target = MemoryKind::Managed}
                                     : trace_.event(work.event);
    event.place = replay_.stream_places[work.stream];
    event.kind = work.kind;
    event.bytes = work.bytes;
    if (is_transfer(work.kind)) (work.kind == EventKind::Upload ? event.source : event.target) = work.memory;
    if (work.kind == EventKind::DeviceCopy) event.source = event.target;
    add(event, time, call + 1);
    draw_faults(work.faults, EventKind::Upload, event.place, time.start);
  }

  /// Where a moment of the trace now lies: as long after the call before it, but not after the next.
  Nanoseconds moved(Nanoseconds time) const {
    time = std::clamp(time, replay_.stretch.start, replay_.stretch.end);
    const auto next = std::max<std::size_t>(
        1, std::ranges::upper_bound(replay_.calls, time, {}, [](const ReplayCall& call) {
             return call.time.start;
           }) - replay_.calls.begin());
    const Interval was = replay_.calls[next - 1].time;
    const Interval now = played_.calls[next - 1];
    if (time < was.end) return std::min(now.end, now.start + time - was.start);
    const Nanoseconds after = now.end + time - was.end;
    return next == replay_.calls.size() ? after : std::clamp(played_.calls[next].start, now.end, after);
  }

  void draw_ranges() {
    const EventColumns& events = trace_.columns();
    const EventId end = trace_.started_before(replay_.stretch.end);
    for (EventId id = 0; id < end; ++id) {
      if ((events.kind[id] != EventKind::Range && events.kind[id] != EventKind::HostWork) ||
          events.end[id] <= replay_.stretch.start || trace_.place(id).process != replay_.process)
        continue;
      if (const Interval time{moved(events.start[id]), moved(events.end[id])}; time.length() > 0)
        add(trace_.event(id), time, 0);
    }
  }

  const Replay& replay_;
  const Trace& trace_;
  TraceBuilder& builder_;
  Playback played_;
};

}  // namespace

Trace draw_replays(const std::vector<Replay>& replays, const Task& task) {
  TraceBuilder builder;
  std::deque<ReplayDrawer> drawers;
  std::vector<const Replay*> team;
  std::vector<OnPlayedWork> on_work;
  const bool meet =
      std::ranges::any_of(replays, &Replay::communicates) && replays.size() <= most_played_together;
  for (const Replay& replay : replays) {
    team.push_back(&replay);
    on_work.push_back(drawers.emplace_back(replay, builder).work_drawer());
    if (meet && &replay != &replays.back()) continue;
    std::vector<Playback> played =
        play_together(std::exchange(team, {}), Tracer::AsRecorded, task, std::exchange(on_work, {}));
    for (std::size_t i = 0; i < played.size(); ++i) drawers[i].draw(std::move(played[i]));
    drawers.clear();
  }
  if (replays.empty()) return {};
  const TraceTables& tables = replays.front().trace->tables();
  for (const auto& [device, name] : tables.device_names) builder.name_device(device, name);
  for (const auto& [place, name] : tables.stream_names) builder.name_stream(place, name);
  for (const auto& [place, order] : tables.stream_orders) builder.order_stream(place, order);
  for (const auto& [place, name] : tables.host_names) builder.name_host(place.process, place.thread, name);
  return std::move(builder).finish();
}

}  // namespace copyscope
