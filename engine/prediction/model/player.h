// The one player. An experiment and a trace both become timed calls, which it plays on host threads and on
// the GpuModel. Whichever thread is earliest goes next, and the GPU's time moves on only as far as some
// thread needs it to. Every time is in nanoseconds.
#pragma once

#include "engine/prediction/model/gpu_model.h"
#include "profiling/structure/dependencies.h"

namespace copyscope {

/// A number, from 0, by which calls and other work name a piece of work. Issuing it again gives it a new
/// meaning, as recording a CUDA event again does.
using WorkId = std::uint32_t;

struct TimedWork {
  Work work{};  ///< The player fills in `earliest` and `after`.
  int stream = 0;
  double launch = 0;  ///< The least time from its issue to its start.
  WorkId id = none;
  std::vector<WorkId> after{};
};

struct TimedWait {
  HostWait kind = HostWait::Nothing;
  int stream = 0;  ///< That it waits for, or that is on the device that it waits for.
  WorkId work = none;
};

/// One call, in the order in which its parts happen.
struct TimedCall {
  double pause = 0;    ///< The host's own time since the call before.
  TimedWait before{};  ///< With no wait, a call that has work waits for room in its stream's queue.
  double wake = 0;     ///< From the end of awaited work until the host goes on.
  double lead = 0;     ///< Until it issues its work.
  std::vector<TimedWork> work{};
  TimedWait after{};  ///< HostWait::OwnWork is for the first `own_work` pieces.
  std::size_t own_work = 1;
  /// Until it returns. It is negative for an upload that returns once its bytes are staged.
  double tail = 0;
};

/// A call in the order of its thread.
struct Turn {
  std::uint32_t call = 0;
  std::uint32_t follows = none;  ///< A call of another thread, which must have returned.
};

struct Score {
  std::vector<std::vector<Turn>> threads{};
  std::uint32_t calls = 0;  ///< One more than the highest number of a call.
  double start = 0;
  int kernels_at_once = 0;
  std::size_t queue_depth = 0;  ///< With this much unfinished work in a stream, the next call waits for room.
};

/// Gives the player its calls as it reaches them, so that a long run is never all in memory, and takes the
/// times.
class CallSource {
 public:
  virtual ~CallSource() = default;

  /// Fills in `timed`, which has its default values. A call that names work which has not been issued yet is
  /// held up until that work is issued.
  virtual void describe(std::uint32_t call, TimedCall& timed) = 0;
  virtual void returned(std::uint32_t call, double start, double end) = 0;
  virtual void finished(const Work& work, double start, double end) = 0;
};

/// Plays until the threads and the GPU are done. `poll` is called now and then, and may throw.
void play_calls(const Score& score, CallSource& source, const DeviceProfile& profile,
                const std::vector<PlanStream>& streams, const std::function<void()>& poll);

}  // namespace copyscope
