// A stretch of one process's trace as calls that can be edited and played again: each with the host's time
// before it, what it waited for and the work that it issued. docs/findings.md gives the rules. Every time is
// in nanoseconds.
#pragma once

#include "engine/prediction/model/player.h"
#include "profiling/structure/structure.h"

namespace copyscope {

/// Managed pages that moved because they were touched.
struct Faults {
  Bytes bytes = 0;
  double time = 0;  ///< From the first page to the last.
};

struct ReplayWork {
  EventId event = none;  ///< In the trace. Work that an edit adds has none.
  WorkId id = none;      ///< Its pieces keep it.
  EventKind kind = EventKind::Kernel;
  MemoryKind memory = MemoryKind::Unknown;  ///< Of a transfer's host side.
  Bytes bytes = unknown_bytes;
  int stream = 0;
  double duration = 0;  ///< With its engine, and the link, to itself.
  double load = 1;
  double launch = 0;  ///< The least time from its issue to its start.
  /// The least time after the work before it in its stream. Without it, the profile's gap holds.
  std::optional<double> gap{};
  double hidden = 0;  ///< Work before it in its stream that the trace does not show.
  std::vector<WorkId> after{};
  double lag = 0;  ///< After the work of another stream that it waits for.
  Faults faults{};
  bool communicates = false;
  std::uint32_t meeting = none;  ///< Of a communication kernel whose partners the trace has.
  double moving = 0;             ///< The part of its duration after the last of them had started.

  Engine engine() const {
    if (kind == EventKind::Upload) return Engine::Upload;
    return kind == EventKind::Download ? Engine::Download : Engine::Compute;
  }
};

/// A part of a program that gets findings of its own: one of its loops, or all that lies outside them.
using Stage = std::uint32_t;
constexpr Stage outside_loops = none - 1;
/// Of calls that no fix may touch: those outside the scope, and CUDA's start-up.
constexpr Stage no_stage = none;

struct LoopPosition {
  Stage loop = outside_loops;
  std::uint32_t iteration = none;
};

/// Of a call that a process makes at this time.
LoopPosition position_in_loops(const ProcessStructure& process, Nanoseconds time);

struct ReplayCall {
  EventId event = none;  ///< `none` for a mark, which is a moment and no call.
  Interval time{};       ///< In the trace.
  int thread = 0;
  std::uint32_t follows = none;  ///< A call of another thread, which handed over to this one.
  Stage stage = no_stage;
  std::uint32_t iteration = none;
  bool warms_up = false;
  std::uint32_t window = none;  ///< Of the scope, if that is not the whole trace.

  double pause = 0;          ///< The program's own time since the call before.
  double tracer = 0;         ///< The tracer's time since the call before.
  double tracer_inside = 0;  ///< The tracer's time within the call.
  /// Of a traced launch of a graph: the tracer's share of its work's duration, which is 0 for nodes.
  std::optional<double> tracer_in_graph{};
  Faults faults{};  ///< Within `pause`.
  double lead = 0;  ///< From its start until it issues its work, or begins to wait.
  std::vector<ReplayWork> work{};
  double hidden_work = 0;  ///< That it leaves in `wait.stream`, and that the trace shows only as a long wait.
  TimedWait wait{};
  double tail = 0;  ///< From then, or the end of its wait, until it returns. An upload may return early.

  bool closing = false;  ///< It is the last wait of the program, which a fix must keep.
  bool retimed = false;  ///< It is no longer the call that the trace names: a plain copy, or a plain wait.
  bool in_graph = false;
  bool is_converted = false;  ///< An edit has taken the conversion before its upload off the host.
  Bytes prefetched = 0;       ///< To the host within `pause`, in place of faults.
  /// It and its work take no time. Its pause stays, and so does the order that it gave.
  bool removed = false;

  bool waits() const { return wait.kind != HostWait::Nothing; }
};

/// Edits change calls in place, and never add or erase one.
struct Replay {
  const Trace* trace = nullptr;
  DeviceProfile profile;  ///< With the copy engines, and the gaps on them, that the trace shows.
  std::uint32_t process = 0;
  Interval stretch{};          ///< In which its calls start.
  Interval traced = all_time;  ///< As Partner::traced.
  int threads = 1;
  std::vector<PlanStream> streams{};
  std::vector<Place> stream_places{};
  std::vector<ReplayCall> calls{};  ///< In order of start.
  std::uint32_t windows = 0;        ///< Only their time counts. With none, all of it does.
  WorkId work_ids = 0;
  bool communicates = false;  ///< Some of its work does.
  const DataFlow* data = nullptr;

  /// A new non-blocking stream on the device of another.
  int add_stream(int beside);

  /// A mark has the traits of a call that does nothing.
  CallTraits traits(const ReplayCall& call) const {
    return call.event == none ? CallTraits() : trace->traits(call.event);
  }
  const std::string& name(const ReplayCall& call) const {
    return trace->text(call.event == none ? 0 : trace->columns().name[call.event]);
  }
  bool is_sync(const ReplayCall& call) const {
    return call.event != none && trace->columns().kind[call.event] == EventKind::Sync;
  }
  bool is_pitched(const ReplayCall& call) const { return !call.retimed && traits(call).is_pitched; }
  /// The addresses on the host, or on the device, that its lone transfer touches, if they were recorded.
  std::optional<Interval> addresses(const ReplayCall& call, bool on_host) const;
  /// What its lone transfer does with a buffer. Null if that was not recorded.
  const BufferUse* use_of(const ReplayCall& call) const;
  const LinkProfile& link(const ReplayWork& transfer) const {
    return transfer.kind == EventKind::Upload ? profile.upload : profile.download;
  }
};

/// Its one piece of work, if that is an upload or a download of a known size.
const ReplayWork* lone_transfer(const ReplayCall& call);

/// The addresses on the host, or on the device, that a call's one transfer touches, if they were recorded.
std::optional<Interval> addresses_of_copy(const Trace& trace, EventId call, EventKind direction, Bytes bytes,
                                          bool on_host);

/// What to replay.
struct ReplayRequest {
  const ProcessStructure* process = nullptr;
  Interval stretch{};
  bool has_stages = true;  ///< If not, as for an experiment, all of the scope is `outside_loops`.
  Interval traced = all_time;
};

/// The structure must outlast the result.
Replay replay_of(const Structure& structure, const ReplayRequest& request, DeviceProfile profile);

}  // namespace copyscope
