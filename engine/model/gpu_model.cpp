#include "engine/model/gpu_model.h"

#include <algorithm>
#include <limits>

namespace copyscope {
namespace {

/// A kernel starts while the one before it is still emptying the GPU.
constexpr double most_compute_load = 1.25;
/// What is left of a sum of loads, from rounding, when nothing runs.
constexpr double no_load = 1e-6;

std::size_t slot(Engine engine) {
  return static_cast<std::size_t>(engine);
}

}  // namespace

GpuModel::GpuModel(const DeviceProfile& profile, int streams, OnFinish on_finish)
    : profile_(profile), on_finish_(std::move(on_finish)), streams_(streams) {}

GpuModel::EngineState& GpuModel::engine_of(const Work& work) {
  const bool one_copy_engine = profile_.device.copy_engines < 2;
  return engines_[slot(work.engine == Engine::Download && one_copy_engine ? Engine::Upload : work.engine)];
}

double GpuModel::speed(const Work& work) const {
  if (work.engine == Engine::Compute) return 1 / std::max(1.0, running_load_[slot(Engine::Compute)]);
  const bool duplex =
      std::min(running_load_[slot(Engine::Upload)], running_load_[slot(Engine::Download)]) > no_load;
  return duplex ? (work.engine == Engine::Upload ? profile_.upload : profile_.download).duplex_speed : 1;
}

void GpuModel::submit(int stream, const Work& work) {
  streams_[stream].pending.push_back(work);
  if (streams_[stream].pending.size() == 1) schedule_head(stream);
}

void GpuModel::schedule_head(int stream) {
  const StreamState& state = streams_[stream];
  const Work& work = head(stream);
  const LatencyProfile& latency = profile_.latency;
  const double gap = !state.last_engine                 ? 0
                     : state.last_engine != work.engine ? latency.handoff
                     : work.engine == Engine::Compute   ? latency.kernel_gap
                                                        : latency.copy_gap;
  arrivals_.push({std::max({work.earliest, state.last_end + gap, now_}), work.id, stream, false});
}

void GpuModel::admit(EngineState& engine) {
  while (!engine.waiting.empty()) {
    const int stream = engine.waiting.front();
    const Work& work = head(stream);
    if (engine.load > no_load && engine.load + work.load > most_compute_load) return;
    engine.waiting.pop_front();
    engine.load += work.load;
    arrivals_.push({std::max(now_, engine.free_at), work.id, stream, true});
  }
}

void GpuModel::step() {
  std::size_t first_done = 0;
  double done_at = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < running_.size(); ++i) {
    const double time = now_ + std::max(0.0, running_[i].remaining) / speed(head(running_[i].stream));
    if (time < done_at) std::tie(first_done, done_at) = std::pair(i, time);
  }
  const bool arrival_first = !arrivals_.empty() && arrivals_.top().time < done_at;
  const double next = arrival_first ? arrivals_.top().time : done_at;
  for (Running& each : running_) each.remaining -= (next - now_) * speed(head(each.stream));
  now_ = next;
  if (!arrival_first) {
    finish(first_done);
    return;
  }
  const Arrival arrival = arrivals_.top();
  arrivals_.pop();
  const Work& work = head(arrival.stream);
  if (arrival.admitted) {
    running_.push_back({arrival.stream, now_, work.duration});
    running_load_[slot(work.engine)] += work.load;
  } else {
    engine_of(work).waiting.push_back(arrival.stream);
    admit(engine_of(work));
  }
}

void GpuModel::finish(std::size_t running) {
  const Running done = running_[running];
  running_.erase(running_.begin() + static_cast<std::ptrdiff_t>(running));
  StreamState& stream = streams_[done.stream];
  const Work work = stream.pending.front();
  stream.pending.pop_front();
  stream.last_end = now_;
  stream.last_engine = work.engine;
  on_finish_(work.id, done.start, now_);

  EngineState& engine = engine_of(work);
  engine.load -= work.load;
  running_load_[slot(work.engine)] -= work.load;
  if (work.engine != Engine::Compute) engine.free_at = now_ + profile_.latency.engine_gap;
  admit(engine);
  if (!stream.pending.empty()) schedule_head(done.stream);
}

double GpuModel::drain(int stream, std::size_t pending) {
  while (streams_[stream].pending.size() > pending) step();
  return streams_[stream].last_end;
}

double GpuModel::drain_all() {
  while (!running_.empty() || !arrivals_.empty()) step();
  return now_;
}

}  // namespace copyscope
