#include "engine/prediction/replay/replay.h"

#include "engine/prediction/replay/lowering.h"

namespace copyscope {

int Replay::add_stream(int beside) {
  streams.push_back({.device = streams[beside].device});
  Place place = stream_places[beside];
  for (const Place& other : stream_places) place.stream = std::max(place.stream, other.stream + 1);
  stream_places.push_back(place);
  return static_cast<int>(streams.size() - 1);
}

std::optional<Interval> Replay::addresses(const ReplayCall& call, bool on_host) const {
  const ReplayWork* copy = lone_transfer(call);
  if (copy == nullptr || call.event == none) return std::nullopt;
  return addresses_of_copy(*trace, call.event, copy->kind, copy->bytes, on_host);
}

std::optional<Interval> addresses_of_copy(const Trace& trace, EventId call, EventKind direction, Bytes bytes,
                                          bool on_host) {
  const bool is_source = on_host == (direction == EventKind::Upload);
  const auto start = trace.detail(call, is_source ? Detail::SourceAddress : Detail::TargetAddress);
  constexpr std::int64_t highest_address = std::int64_t{1} << 60;
  if (!start || *start < 0 || *start > highest_address) return std::nullopt;
  return Interval{*start, *start + bytes};
}

LoopPosition position_in_loops(const ProcessStructure& process, Nanoseconds time) {
  for (Stage stage = 0; stage < process.loops.size(); ++stage) {
    const std::vector<Nanoseconds>& issued = process.loops[stage].issued;
    if (time >= issued.front() && time < issued.back())
      return {stage, static_cast<std::uint32_t>(std::ranges::upper_bound(issued, time) - issued.begin() - 1)};
  }
  return {};
}

const BufferUse* Replay::use_of(const ReplayCall& call) const {
  return lone_transfer(call) == nullptr || call.event == none ? nullptr : data->transfer_of(call.event);
}

const ReplayWork* lone_transfer(const ReplayCall& call) {
  const ReplayWork* work = call.work.size() == 1 ? call.work.data() : nullptr;
  return work != nullptr && is_transfer(work->kind) && work->bytes > 0 ? work : nullptr;
}

Replay replay_of(const Structure& structure, const ReplayRequest& request, DeviceProfile profile) {
  Replay replay{&structure.trace(), std::move(profile), request.process->process, request.stretch,
                request.traced};
  replay.data = &structure.dependencies().data();
  gather_calls(replay, structure, request);
  find_delays(replay, structure.dependencies());
  return replay;
}

}  // namespace copyscope
