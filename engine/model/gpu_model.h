// The device's half of the simulator: streams that feed engines, as a discrete-event model.
//
// Work starts once its stream has reached it and its engine is free. A copy engine does one copy at a time,
// more slowly while the other direction is busy. Kernels run side by side as long as they leave each other
// room. Time moves only when the host waits, which is safe because a waiting host submits nothing.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <queue>

#include "engine/model/profile.h"

namespace copyscope {

enum class Engine { Upload, Download, Compute };

struct Work {
  std::size_t id = 0;  ///< The submitter's own, rising in order of submission.
  Engine engine = Engine::Compute;
  double earliest = 0;
  double duration = 0;  ///< With the GPU to itself.
  double load = 1;      ///< The share of the compute engine that it uses.
};

class GpuModel {
 public:
  using OnFinish = std::function<void(std::size_t id, double start, double end)>;

  GpuModel(const DeviceProfile& profile, int streams, OnFinish on_finish);

  void submit(int stream, const Work& work);
  /// Runs until at most `pending` of a stream's work is unfinished. Returns when its last finished work
  /// ended.
  double drain(int stream, std::size_t pending = 0);
  /// Runs until all is finished, and returns that time.
  double drain_all();

 private:
  struct StreamState {
    std::deque<Work> pending;
    double last_end = 0;
    std::optional<Engine> last_engine;
  };
  struct EngineState {
    std::deque<int> waiting;
    double load = 0;  ///< Of the work that runs on it, or is about to.
    double free_at = 0;
  };
  /// A stream's first work reaches its engine or, once it is `admitted`, starts.
  struct Arrival {
    double time = 0;
    std::size_t id = 0;
    int stream = 0;
    bool admitted = false;
    auto operator<=>(const Arrival&) const = default;
  };
  struct Running {
    int stream = 0;
    double start = 0;
    double remaining = 0;
  };

  const Work& head(int stream) const { return streams_[stream].pending.front(); }
  EngineState& engine_of(const Work& work);
  double speed(const Work& work) const;
  void schedule_head(int stream);
  void admit(EngineState& engine);
  void step();
  void finish(std::size_t running);

  const DeviceProfile& profile_;
  OnFinish on_finish_;
  std::vector<StreamState> streams_;
  std::array<EngineState, 3> engines_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  std::vector<Running> running_;
  std::array<double, 3> running_load_{};
  double now_ = 0;
};

}  // namespace copyscope
