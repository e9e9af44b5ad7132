#include "engine/prediction/model/gpu_model.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace copyscope {
namespace {

/// A kernel starts while the one before it is still emptying the GPU.
constexpr double most_compute_load = 1.25;
/// A kernel with less load than this lets any other start.
constexpr double leaves_room = 0.95;
/// What is left of a sum of loads, from rounding, when nothing runs.
constexpr double no_load = 1e-6;

std::size_t slot(Engine engine) {
  return static_cast<std::size_t>(engine);
}

/// The profile's time between two pieces of work of one stream.
double usual_gap(const LatencyProfile& latency, std::optional<Engine> last, Engine next) {
  if (!last || next == Engine::None) return 0;
  if (last != next) return latency.handoff;
  return next == Engine::Compute ? latency.kernel_gap : latency.copy_gap;
}

}  // namespace

GpuModel::GpuModel(const DeviceProfile& profile, const std::vector<PlanStream>& streams, int queues,
                   OnFinish on_finish)
    : profile_(profile), queues_(queues), on_finish_(std::move(on_finish)) {
  for (const PlanStream& stream : streams) {
    if (stream.kind == StreamKind::Legacy) legacy_.push_back(static_cast<int>(streams_.size()));
    streams_.push_back({stream});
    devices_.resize(std::max<std::size_t>(devices_.size(), stream.device + 1));
  }
}

GpuModel::EngineState& GpuModel::engine_of(int stream) {
  const Engine engine = head(stream).engine;
  const bool shared = engine == Engine::Download && profile_.device.copy_engines < 2;
  return devices_[streams_[stream].stream.device].engines.at(slot(shared ? Engine::Upload : engine));
}

double GpuModel::speed(int stream) const {
  if (head(stream).parties > 0) return 1;
  const Engine engine = head(stream).engine;
  const std::array<double, 3>& load = devices_[streams_[stream].stream.device].running_load;
  if (const double all = load[slot(Engine::Compute)]; engine == Engine::Compute) {
    if (all <= most_compute_load) return 1 / std::max(1.0, all);
    const int first = std::ranges::find_if(running_, [&](const Running& each) {
                        return head(each.stream).engine == engine && head(each.stream).parties == 0 &&
                               streams_[each.stream].stream.device == streams_[stream].stream.device;
                      })->stream;
    // A kernel that started in the room which another leaves gets only that room.
    const double taken = head(first).load;
    if (taken >= leaves_room) return 1 / all;
    return stream == first ? 1 : (1 - taken) / (all - taken);
  }
  const bool duplex = std::min(load[slot(Engine::Upload)], load[slot(Engine::Download)]) > no_load;
  return duplex ? profile_.duplex_speed(engine == Engine::Upload, head(stream).event.bytes) : 1;
}

std::vector<Milestone> GpuModel::all_before(int stream) const {
  std::vector<Milestone> milestones{end_of(stream)};
  const auto add = [&](int other) {
    if (!streams_[other].pending.empty() && streams_[stream].stream.waits_for(streams_[other].stream))
      milestones.push_back(end_of(other));
  };
  if (streams_[stream].stream.kind == StreamKind::Legacy) {
    for (int other = 0; other < std::ssize(streams_); ++other) add(other);
  } else {
    std::ranges::for_each(legacy_, add);
  }
  return milestones;
}

void GpuModel::submit(int stream, Work work) {
  if (streams_[stream].stream.kind != StreamKind::NonBlocking)
    std::ranges::copy(all_before(stream), std::back_inserter(work.after));
  streams_[stream].pending.push_back(std::move(work));
  if (streams_[stream].pending.size() == 1) schedule_head(stream);
}

void GpuModel::schedule_head(int stream, bool waited) {
  const StreamState& state = streams_[stream];
  const Work& work = head(stream);
  if (const auto unmet =
          std::ranges::find_if(work.after, [this](const Milestone& each) { return !reached(each); });
      unmet != work.after.end()) {
    streams_[unmet->stream].waiters.push_back(stream);
    return;
  }
  const double gap = work.gap.value_or(
      std::max(usual_gap(profile_.latency, state.last_engine, work.engine), work.least_gap));
  const double ready = std::max({work.earliest, state.last_end + gap, now_ + (waited ? work.lag : 0)});
  arrivals_.push({ready + work.hidden, work.correlation, stream, false});
}

void GpuModel::admit(EngineState& engine) {
  while (!engine.waiting.empty()) {
    const auto urgent = std::ranges::find_if(engine.waiting, [this](int each) {
      return streams_[each].stream.high_priority && head(each).engine == Engine::Compute;
    });
    const auto next = urgent == engine.waiting.end() ? engine.waiting.begin() : urgent;
    const Work& work = head(*next);
    // An urgent kernel gets its blocks in between those of one that is running.
    const bool has_room =
        (engine.count == 1 && engine.load < leaves_room && work.engine == Engine::Compute) ||
        engine.load + work.load <= most_compute_load + (next == urgent ? 1 : 0);
    if (engine.count > 0 && (!has_room || engine.count >= queues_)) return;
    engine.load += work.load;
    ++engine.count;
    arrivals_.push({std::max(now_, engine.free_at), work.correlation, *next, true});
    if (next == engine.waiting.begin()) {
      engine.waiting.pop_front();  // This is the usual case, and far quicker than erase.
    } else {
      engine.waiting.erase(next);
    }
  }
}

double GpuModel::finish_time(const Running& running) const {
  return now_ + std::max(0.0, running.remaining) / speed(running.stream);
}

double GpuModel::next_time() const {
  double next = arrivals_.empty() ? std::numeric_limits<double>::infinity() : arrivals_.top().time;
  for (const Running& each : running_) next = std::min(next, finish_time(each));
  return next;
}

void GpuModel::step() {
  // Of work that ends just as other work arrives, the end comes first.
  double next = std::numeric_limits<double>::infinity();
  auto done = running_.end();
  for (auto each = running_.begin(); each != running_.end(); ++each) {
    if (const double end = finish_time(*each); done == running_.end() || end < next)
      std::tie(done, next) = std::pair(each, end);
  }
  if (!arrivals_.empty() && arrivals_.top().time < next)
    std::tie(done, next) = std::pair(running_.end(), arrivals_.top().time);
  for (Running& each : running_) each.remaining -= (next - now_) * speed(each.stream);
  now_ = next;
  if (done == running_.end()) {
    const Arrival arrival = arrivals_.top();
    arrivals_.pop();
    arrive(arrival);
    return;
  }
  const Running ended = *done;
  running_.erase(done);
  const Work& work = head(ended.stream);
  if (work.parties > 0) return finish(ended.stream, ended.start);
  EngineState& engine = engine_of(ended.stream);
  engine.load -= work.load;
  --engine.count;
  devices_[streams_[ended.stream].stream.device].running_load.at(slot(work.engine)) -= work.load;
  if (work.engine != Engine::Compute) engine.free_at = now_ + profile_.latency.engine_gap;
  admit(engine);
  finish(ended.stream, ended.start);
}

void GpuModel::arrive(const Arrival& arrival) {
  const Work& work = head(arrival.stream);
  if (work.engine == Engine::None) {
    finish(arrival.stream, now_);
  } else if (work.parties > 0) {
    meet(arrival.stream);
  } else if (arrival.admitted) {
    running_.push_back({arrival.stream, now_, work.duration});
    devices_[streams_[arrival.stream].stream.device].running_load.at(slot(work.engine)) += work.load;
  } else {
    engine_of(arrival.stream).waiting.push_back(arrival.stream);
    admit(engine_of(arrival.stream));
  }
}

void GpuModel::meet(int stream) {
  const Work& work = head(stream);
  if (work.parties == 1) return running_.push_back({stream, now_, work.duration});
  std::vector<Running>& there = gathering_[work.meeting];
  there.push_back({stream, now_, work.duration});
  if (there.size() < work.parties) return;
  running_.insert(running_.end(), there.begin(), there.end());
  gathering_.erase(work.meeting);
}

bool GpuModel::stop_waiting_for_parties() {
  if (gathering_.empty()) return false;
  std::ranges::copy(gathering_.extract(gathering_.begin()).mapped(), std::back_inserter(running_));
  return true;
}

void GpuModel::finish(int stream, double start) {
  StreamState& state = streams_[stream];
  if (const Work& work = head(stream); work.engine != Engine::None) {
    state.last_end = now_;
    state.last_engine = work.engine;
  }
  on_finish_(head(stream), start, now_);
  state.pending.pop_front();
  ++state.finished;
  if (!state.pending.empty()) schedule_head(stream);
  for (const int waiter : std::exchange(state.waiters, {})) schedule_head(waiter, true);
}

}  // namespace copyscope
