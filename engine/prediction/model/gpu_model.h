// The device's half of the player: streams that feed engines, as a discrete-event model.
//
// Work starts once its stream has reached it, all that it waits for is done, and its engine is free. A copy
// engine does one copy at a time, more slowly while the other direction is busy. Kernels run side by side as
// long as they leave each other room. Time moves only by `step`, which the host's half calls when it has to
// wait.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <queue>

#include "engine/experiment/format/plan.h"
#include "engine/prediction/model/profile.h"

namespace copyscope {

/// Work on no engine only keeps its place in its stream.
enum class Engine { Upload, Download, Compute, None };

/// A point in a stream: the moment when that much of its work is finished.
struct Milestone {
  int stream = 0;
  std::size_t count = 0;
};

/// The hardware runs at most 128 kernels at once.
constexpr double least_load = 1.0 / 128;

struct Work {
  Engine engine = Engine::Compute;
  double duration = 0;  ///< With the GPU to itself.
  double load = 1;      ///< The share of the compute engine that it uses.
  double earliest = 0;
  double least_gap = 0;         ///< After the work before it in its stream.
  std::optional<double> gap{};  ///< The same where it was measured, in place of the profile's.
  std::vector<Milestone> after{};
  double hidden = 0;  ///< Time for which its stream is busy just before it, with work that is on no engine.
  double lag = 0;     ///< From the last milestone in `after` until it is ready, if it had to wait for one.
  Event event{};      ///< The submitter's own, as is `correlation`.
  std::uint32_t correlation = 0;
  /// For a collective, how many pieces of work have its `meeting`. It leaves its engine to others, and its
  /// `duration` begins when the last of them is ready.
  std::uint32_t parties = 0;
  std::uint32_t meeting = 0;
};

class GpuModel {
 public:
  using OnFinish = std::function<void(const Work& work, double start, double end)>;

  /// At most `queues` streams can have a kernel running at once.
  GpuModel(const DeviceProfile& profile, const std::vector<PlanStream>& streams, int queues,
           OnFinish on_finish);

  void submit(int stream, Work work);
  /// Where a stream will be when all that is submitted to it is done.
  Milestone end_of(int stream) const {
    return {stream, streams_[stream].finished + streams_[stream].pending.size()};
  }
  /// The end of a stream, and the ends of the streams that it waits for by the legacy stream's rules.
  std::vector<Milestone> all_before(int stream) const;
  bool reached(const Milestone& milestone) const {
    return streams_[milestone.stream].finished >= milestone.count;
  }

  double now() const { return now_; }
  /// When `step` would next change anything; infinity if nothing is left to do.
  double next_time() const;
  void step();
  /// Lets one collective go on without the parties that it still lacks. Returns whether there was one.
  bool stop_waiting_for_parties();

 private:
  struct StreamState {
    PlanStream stream;
    std::deque<Work> pending{};
    std::size_t finished = 0;
    double last_end = 0;
    std::optional<Engine> last_engine{};
    std::vector<int> waiters{};  ///< Streams whose first work waits for this one.
  };
  struct EngineState {
    std::deque<int> waiting;
    double load = 0;  ///< Of the work that runs on it, or is about to.
    int count = 0;
    double free_at = 0;
  };
  /// A stream's first work reaches its engine or, once it is `admitted`, starts.
  struct Arrival {
    double time = 0;
    std::uint32_t correlation = 0;
    int stream = 0;
    bool admitted = false;
    auto operator<=>(const Arrival&) const = default;
  };
  struct DeviceState {
    std::array<EngineState, 3> engines;
    std::array<double, 3> running_load{};
  };
  struct Running {
    int stream = 0;
    double start = 0;
    double remaining = 0;
  };

  const Work& head(int stream) const { return streams_[stream].pending.front(); }
  EngineState& engine_of(int stream);
  double speed(int stream) const;
  double finish_time(const Running& running) const;
  void schedule_head(int stream, bool waited = false);
  void arrive(const Arrival& arrival);
  void meet(int stream);
  void admit(EngineState& engine);
  void finish(int stream, double start);

  const DeviceProfile& profile_;
  int queues_;
  OnFinish on_finish_;
  std::vector<StreamState> streams_;
  std::vector<int>
      legacy_;  ///< The legacy streams, which are the only ones that a blocking stream waits for.
  std::vector<DeviceState> devices_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  std::vector<Running> running_;
  /// For each meeting, the parties that have arrived.
  std::map<std::uint32_t, std::vector<Running>> gathering_;

  double now_ = 0;
};

}  // namespace copyscope
