#include "engine/prediction/model/replay.h"

#include "engine/prediction/model/replay_calls.h"

namespace copyscope {

int Replay::add_stream(int beside) {
  streams.push_back({.device = streams[beside].device});
  Place place = stream_places[beside];
  for (const Place& other : stream_places) place.stream = std::max(place.stream, other.stream + 1);
  stream_places.push_back(place);
  return static_cast<int>(streams.size() - 1);
}

Nanoseconds Replay::recorded_time() const {
  IntervalSet time;
  for (const EventId id : ranges)
    time.add({std::max(stretch.start, trace->columns().start[id]),
              std::min(stretch.end, trace->columns().end[id])});
  return ranges.empty() ? stretch.length() : time.length();
}

Replay replay_of(const Trace& trace, std::string_view range, DeviceProfile profile, const Task& task) {
  Replay replay{&trace, std::move(profile)};
  gather_calls(replay, range);
  infer_waits(replay, task);
  return replay;
}

Replay without_tracing(Replay replay, const DeviceProfile& profile) {
  // A longer delay than this has another cause.
  constexpr double traced_delay = 12 * microsecond;
  const LatencyProfile& latency = profile.latency;
  replay.profile.latency.engine_gap = std::min(replay.profile.latency.engine_gap, latency.engine_gap);
  for (ReplayCall& call : replay.calls) {
    const bool launches = !call.work.empty() && call.work.front().engine() == Engine::Compute;
    const double own = launches ? latency.launch_call : latency.copy_call;
    const double added = launches ? profile.tracing.launch_call : profile.tracing.copy_call;
    const double share = own + added > 0 ? added / (own + added) : 0;
    call.tracer = 0;
    call.lead = std::max(std::min(call.lead, own + added), call.lead - call.tracer_inside);
    call.lead -= std::min(added, share * call.lead);
    if (call.work.empty()) call.tail -= std::min(added, share * call.tail);
    for (ReplayWork& work : call.work) {
      if (work.memory == MemoryKind::Pageable) continue;
      if (work.gap < traced_delay) work.gap.reset();
      if (work.launch < traced_delay) work.launch = std::min(work.launch, latency.start);
    }
  }
  return replay;
}

}  // namespace copyscope
