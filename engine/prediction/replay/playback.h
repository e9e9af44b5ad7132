// Plays a Replay, for its time or for a picture of it.
#pragma once

#include "engine/prediction/replay/replay.h"

namespace copyscope {

enum class Tracer : std::uint8_t {
  AsRecorded,
  LeftOut,  ///< Its own time, and what the profile says that it adds to each call.
};

struct Playback {
  /// Until the GPU has finished or, with windows, the time in them and in the work that they issued.
  double time = 0;
  Nanoseconds end = 0;
  std::vector<Interval> calls{};    ///< When each ran.
  std::vector<Nanoseconds> done{};  ///< When each call, and the work that it issued, had ended.
};

/// Takes a piece of work, the position of its call, and when it ran.
using OnPlayedWork = std::function<void(const ReplayWork& work, std::uint32_t call, Interval time)>;

Playback play(const Replay& replay, Tracer tracer, const Task& task = {}, const OnPlayedWork& on_work = {});

/// Plays the replays of several ranks at once, each on GPUs of its own, so that they wait for each other at
/// their collectives. A rank that is not among them is taken to come as long after the last of these as it
/// did. `on_work` is empty, or has one for each.
std::vector<Playback> play_together(const std::vector<const Replay*>& replays, Tracer tracer,
                                    const Task& task = {}, const std::vector<OnPlayedWork>& on_work = {});

/// How long each iteration of a loop took in a playback, after the warm-up. The replay's first and last are
/// left out if it has enough, as its ends may cut them.
std::vector<Nanoseconds> iteration_times(const Replay& replay, const Playback& played, Stage loop,
                                         Interval within);

/// What the replays do, one for each process, as a trace with their ranges.
Trace draw_replays(const std::vector<Replay>& replays, const Task& task = {});

/// Gives a call the times that it would have with no tracer.
void leave_out_tracer(ReplayCall& call, const DeviceProfile& profile);

}  // namespace copyscope
