// The host's half of the simulator. Each host thread works through its operations; whichever is earliest goes
// next, and the GPU's time moves on only as far as some thread needs it to.
#include "engine/prediction/model/simulator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/prediction/model/call_model.h"
#include "profiling/base/error.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

double environment_number(const Plan& plan, const char* name, double otherwise) {
  const auto found = plan.environment.find(name);
  return found == plan.environment.end() ? otherwise : std::stod(found->second);
}

class HostModel {
 public:
  HostModel(const Plan& plan, const DeviceProfile& profile)
      : plan_(plan),
        latency_(profile.latency),
        calls_(plan, profile),
        threads_(plan.threads),
        events_(plan.events),
        // With this much unfinished work in a stream, the next call waits for room. CUDA documents no figure.
        queue_depth_(
            static_cast<std::size_t>(1024 * environment_number(plan, "CUDA_SCALE_LAUNCH_QUEUES", 1))),
        gpu_(profile, plan.streams,
             static_cast<int>(environment_number(plan, "CUDA_DEVICE_MAX_CONNECTIONS", 8)),
             [this](const Work& work, double start, double end) {
               record(work.event, start, end, work.correlation);
             }) {
    for (const std::string& label : plan.step_labels) step_names_.push_back(builder_.intern(label));
    for (std::uint32_t i = 0; i < plan.streams.size(); ++i) {
      const PlanStream& stream = plan.streams[i];
      builder_.name_stream({.stream = i}, stream.name());
      builder_.order_stream({.stream = i}, stream.kind == StreamKind::Legacy ? StreamOrder::Legacy
                                           : stream.meets_legacy()           ? StreamOrder::Blocking
                                                                             : StreamOrder::NonBlocking);
    }
    builder_.name_device(0, profile.device.name);
    threads_[0].tasks.push_back({0, plan.ops.size() + closing_ops_.size(), 0});
  }

  Trace run(const std::stop_token& stop) && {
    while (!threads_[0].tasks.empty()) {
      if (stop.stop_requested()) throw Stopped();
      Thread* earliest = nullptr;
      bool any_waits = false;
      for (Thread& thread : threads_) {
        if (thread.tasks.empty()) continue;
        if (!is_ready(thread)) {
          any_waits = true;
        } else if (earliest == nullptr || thread.now < earliest->now) {
          earliest = &thread;
        }
      }
      earliest == nullptr || (any_waits && gpu_.next_time() < earliest->now) ? gpu_.step()
                                                                             : advance(*earliest);
    }
    return std::move(builder_).finish();
  }

 private:
  struct Task {
    std::size_t next = 0;
    std::size_t end = 0;
    double posted = 0;
  };
  enum class Phase { Begin, Submit, End };
  struct Thread {
    std::deque<Task> tasks;
    double now = 0;
    Phase phase = Phase::Begin;
    CallModel call;
    double call_start = 0;
    std::vector<Milestone> awaited;
    double wake_time = 0;  ///< After the last of `awaited`.
    bool joining = false;
  };

  const Op& op_at(std::size_t index) const {
    return index < plan_.ops.size() ? plan_.ops[index] : closing_ops_.at(index - plan_.ops.size());
  }

  bool is_ready(Thread& thread) {
    if (thread.joining) {
      if (std::any_of(threads_.begin() + 1, threads_.end(),
                      [](const Thread& other) { return !other.tasks.empty(); }))
        return false;
      for (const Thread& other : threads_) thread.now = std::max(thread.now, other.now);
      thread.joining = false;
    }
    for (; !thread.awaited.empty(); thread.awaited.pop_back()) {
      if (!gpu_.reached(thread.awaited.back())) return false;
      thread.now = std::max(thread.now, gpu_.now() + thread.wake_time);
    }
    return true;
  }

  void advance(Thread& thread) {
    Task& task = thread.tasks.front();
    const Op& op = op_at(task.next);
    if (thread.phase == Phase::Submit) {
      submit(thread, task.next);
      thread.phase = Phase::End;
      return;
    }
    if (thread.phase == Phase::End) {
      record_call(thread, task.next);
    } else if (op.kind == OpKind::Fork) {
      Thread& other = threads_[op_at(task.next + 1).thread];
      if (other.tasks.empty()) other.now = std::max(other.now, thread.now);
      other.tasks.push_back({task.next + 1, task.next + 1 + op.amount, thread.now});
    } else if (op.kind == OpKind::Join) {
      thread.joining = true;
    } else {
      begin_call(thread, op);
      thread.phase = Phase::Submit;
      return;
    }
    thread.phase = Phase::Begin;
    task.next += 1 + (op.kind == OpKind::Fork || op.kind == OpKind::Graph ? op.amount : 0);
    if (task.next == task.end) thread.tasks.pop_front();
    if (!thread.tasks.empty()) thread.now = std::max(thread.now, thread.tasks.front().posted);
  }

  static bool is_sync(const Op& op) {
    return op.kind == OpKind::SyncEvent || op.kind == OpKind::SyncStream || op.kind == OpKind::SyncDevice;
  }

  void begin_call(Thread& thread, const Op& op) {
    thread.call = calls_.model(op);
    thread.call_start = thread.now;
    thread.wake_time = is_sync(op) ? latency_.wake : 0;
    thread.now += thread.wake_time / 2;
    const Milestone end = gpu_.end_of(op.stream);
    switch (thread.call.before) {
      case CallModel::Wait::Stream: thread.awaited = gpu_.all_before(op.stream); break;
      case CallModel::Wait::Event: thread.awaited = {events_[op.amount]}; break;
      case CallModel::Wait::Device:
        for (int stream = 0; stream < std::ssize(plan_.streams); ++stream)
          thread.awaited.push_back(gpu_.end_of(stream));
        break;
      case CallModel::Wait::Nothing:
        if (!thread.call.work.empty() && end.count >= queue_depth_)
          thread.awaited = {{op.stream, end.count - queue_depth_ + 1}};
    }
  }

  void submit(Thread& thread, std::size_t index) {
    const Op& op = op_at(index);
    thread.now += thread.call.host_time;
    enqueue(op, std::move(thread.call.work), thread.now, index);
    for (std::int64_t i = 1; op.kind == OpKind::Graph && i <= op.amount; ++i) {
      const Op& node = op_at(index + i);
      enqueue(node, calls_.model(node).work, thread.now, index);
    }
    if (thread.call.waits_for_work) thread.awaited = {gpu_.end_of(op.stream)};
  }

  void enqueue(const Op& op, std::vector<Work> works, double now, std::size_t call) {
    for (Work& work : works) {
      work.earliest = now + latency_.start;
      work.correlation = static_cast<std::uint32_t>(call + 1);
      work.event.step = step_names_[op.step];
      work.event.chunk = op.chunk;
      if (work.event.kind == EventKind::Kernel)
        work.event.name = builder_.intern(op.kind == OpKind::Spin     ? "spin"
                                          : op.kind == OpKind::Kernel ? "multiply_add"
                                                                      : "copy_bytes");
      if (op.kind == OpKind::Wait) work.after = {events_[op.amount]};
      gpu_.submit(op.stream, std::move(work));
    }
    if (op.kind == OpKind::Record) events_[op.amount] = gpu_.end_of(op.stream);
  }

  void record_call(const Thread& thread, std::size_t index) {
    const Op& op = op_at(index);
    Event call{.place = {.thread = op.thread, .stream = op.kind == OpKind::SyncStream ? op.stream : none},
               .name = builder_.intern(thread.call.name),
               .step = index < plan_.ops.size() ? step_names_[op.step] : 0,
               .chunk = op.chunk};
    call.kind = is_sync(op) ? EventKind::Sync : call.name == 0 ? EventKind::HostWork : EventKind::Call;
    const auto correlation = static_cast<std::uint32_t>(index + 1);
    record(call, thread.call_start, thread.now, correlation);
    if (op.kind != OpKind::Record && op.kind != OpKind::Wait && op.kind != OpKind::SyncEvent) return;
    builder_.add_link({op.kind == OpKind::Record ? CallLink::Type::Records
                       : op.kind == OpKind::Wait ? CallLink::Type::StreamWaits
                                                 : CallLink::Type::HostWaits,
                       {.stream = op.kind == OpKind::SyncEvent ? none : op.stream},
                       correlation,
                       static_cast<std::uint32_t>(op.amount)});
  }

  void record(Event event, double start, double end, std::uint32_t correlation) {
    event.start = std::llround(start);
    event.end = std::llround(end);
    builder_.add(event, correlation);
  }

  const Plan& plan_;
  const LatencyProfile& latency_;
  /// Every pass ends with these.
  std::array<Op, 2> closing_ops_{{{.kind = OpKind::Join}, {.kind = OpKind::SyncDevice}}};
  CallModeller calls_;
  std::vector<Thread> threads_;
  std::vector<Milestone> events_;
  std::size_t queue_depth_;
  GpuModel gpu_;
  TraceBuilder builder_;
  std::vector<NameId> step_names_;
};

}  // namespace

Trace simulate(const Plan& plan, const DeviceProfile& profile, const std::stop_token& stop) {
  return HostModel(plan, profile).run(stop);
}

}  // namespace copyscope
