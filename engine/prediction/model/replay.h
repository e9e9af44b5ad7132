// A trace as a plan that can be edited and played again: each call with the host's time before it, what it
// waited for and the work that it issued. Unlike an experiment's Plan it holds measured times, not buffers.
// docs/findings.md gives the rules. Every time is in nanoseconds.
#pragma once

#include "engine/prediction/model/gpu_model.h"
#include "profiling/base/intervals.h"
#include "profiling/base/task.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// Managed pages that moved because they were touched.
struct Faults {
  Bytes bytes = 0;
  double time = 0;  ///< From the first page to the last.
};

struct ReplayWork {
  EventId event = none;  ///< In the trace. Other work names it by this, and its pieces keep it.
  EventKind kind = EventKind::Kernel;
  MemoryKind memory = MemoryKind::Unknown;  ///< Of a transfer's host side.
  Bytes bytes = unknown_bytes;
  int stream = 0;
  double duration = 0;  ///< With its engine, and the link, to itself.
  double load = 1;
  double launch = 0;  ///< The least time from its issue to its start.
  std::optional<double>
      gap{};  ///< The least after the work before it in its stream; by default the profile's.
  std::vector<EventId> after{};
  double lag = 0;  ///< After the work of another stream that it waits for.
  Faults faults{};

  Engine engine() const {
    return kind == EventKind::Upload     ? Engine::Upload
           : kind == EventKind::Download ? Engine::Download
                                         : Engine::Compute;
  }
};

struct ReplayCall {
  enum class Wait : std::uint8_t { Nothing, OwnWork, Stream, Device, Work };

  EventId event = none;  ///< `none` stands for the calls before the trace began.
  Interval time{};       ///< In the trace.
  int thread = 0;
  std::size_t follows = none;  ///< A call of another thread, which handed over to this one.
  double think = 0;            ///< The program's own time since the call before.
  double tracer = 0;           ///< The tracer's time there.
  double tracer_inside = 0;    ///< And within the call.
  Faults faults{};             ///< Within `think`.
  double lead = 0;             ///< From its start until it issues its work, or begins to wait.
  double tail = 0;  ///< From then, or the end of its wait, until it returns. An upload may return early.
  Wait wait = Wait::Nothing;
  int stream = 0;          ///< That it waits for, or that is on the device that it waits for.
  EventId awaited = none;  ///< For Wait::Work.
  std::vector<ReplayWork> work{};
  bool in_scope = true;  ///< Fixes may touch it.
  bool closing = false;  ///< It is the last wait of its range, which a fix must keep.
  bool retimed = false;  ///< Its copy has the profile's times, and no longer the trace's.
  Bytes prefetched = 0;  ///< To the host within `think`, in place of faults.
  bool removed = false;  ///< It takes no time, but the host's own time before it stays.
};

/// Edits change calls in place, and never add or erase one.
struct Replay {
  const Trace* trace = nullptr;
  DeviceProfile profile;  ///< With the copy engines, and the gaps on them, that the trace shows.
  Interval stretch{};     ///< The part of the trace that is replayed.
  bool sampled = false;   ///< The stretch is only a part of the time that counts.
  Nanoseconds last_work_end = 0;
  std::vector<EventId> ranges{};  ///< Those whose time counts. With none, all of the stretch does.
  std::vector<Place> threads{};
  std::vector<PlanStream> streams{};
  std::vector<Place> stream_places{};
  std::vector<ReplayCall> calls{};  ///< In order of start.

  /// A new non-blocking stream on the device of another.
  int add_stream(int beside);
  /// The time that counts, as it was in the trace.
  Nanoseconds recorded_time() const;
};

/// `range` may be empty. Of a very long trace only a stretch from the middle is taken. The trace must outlast
/// the result. Throws an Error if there is no such range.
Replay replay_of(const Trace& trace, std::string_view range, DeviceProfile profile, const Task& task = {});

/// The same with what the profile says that tracing adds taken out.
Replay without_tracing(Replay replay, const DeviceProfile& profile);

struct Playback {
  double time = 0;              ///< The time that counts.
  std::vector<Interval> calls;  ///< When each ran.
  Trace trace;                  ///< Empty unless it was asked for.
};

Playback play(const Replay& replay, bool with_trace = false, const Task& task = {});

}  // namespace copyscope
