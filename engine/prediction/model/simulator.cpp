// Gives the player a Plan's operations as timed calls, and makes a Trace of what it plays.
#include "engine/prediction/model/simulator.h"

#include <algorithm>
#include <cmath>

#include "engine/prediction/model/call_model.h"
#include "engine/prediction/model/player.h"
#include "profiling/base/error.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

double environment_number(const Plan& plan, const char* name, double otherwise) {
  const auto found = plan.environment.find(name);
  return found == plan.environment.end() ? otherwise : std::stod(found->second);
}

/// CUDA's default for CUDA_DEVICE_MAX_CONNECTIONS.
constexpr double usual_connections = 8;
/// How many launches a stream's queue holds. CUDA documents no figure.
constexpr double usual_queue_depth = 1024;

StreamOrder order_of(const PlanStream& stream) {
  if (stream.kind == StreamKind::Legacy) return StreamOrder::Legacy;
  return stream.meets_legacy() ? StreamOrder::Blocking : StreamOrder::NonBlocking;
}

const char* kernel_name_of(const Op& op) {
  if (op.kind == OpKind::Spin) return "spin";
  return op.kind == OpKind::Kernel ? "multiply_add" : "copy_bytes";
}

/// Nothing for an operation that uses no CUDA event.
std::optional<CallLink::Type> link_type_of(const Op& op) {
  switch (op.kind) {
    case OpKind::Record: return CallLink::Type::Records;
    case OpKind::Wait: return CallLink::Type::StreamWaits;
    case OpKind::SyncEvent: return CallLink::Type::HostWaits;
    default: return std::nullopt;
  }
}

class PlanCalls : public CallSource {
 public:
  PlanCalls(const Plan& plan, const DeviceProfile& profile)
      : plan_(plan),
        latency_(profile.latency),
        calls_(plan, profile),
        recorded_(plan.events),
        names_(std::max<std::size_t>(1, plan.threads)) {
    for (const std::string& label : plan.step_labels) step_names_.push_back(builder_.intern(label));
    for (std::uint32_t i = 0; i < plan.streams.size(); ++i) {
      const PlanStream& stream = plan.streams[i];
      builder_.name_stream({.stream = i}, stream.name());
      builder_.order_stream({.stream = i}, order_of(stream));
    }
    builder_.name_device(0, profile.device.name);
    // Nearly every operation is a call and one piece of work.
    builder_.reserve(2 * (plan.ops.size() + closing_ops_.size()));
  }

  /// A call's number is its operation's. A fork and a join are calls that take no time.
  Score score() const {
    Score score{.threads = std::vector<std::vector<Turn>>(names_.size()),
                .calls = static_cast<std::uint32_t>(plan_.ops.size() + closing_ops_.size()),
                .kernels_at_once = static_cast<int>(
                    environment_number(plan_, "CUDA_DEVICE_MAX_CONNECTIONS", usual_connections)),
                .queue_depth = static_cast<std::size_t>(
                    usual_queue_depth * environment_number(plan_, "CUDA_SCALE_LAUNCH_QUEUES", 1))};
    if (score.threads.size() == 1) score.threads.front().reserve(score.calls);
    for (std::uint32_t i = 0; i < score.calls; ++i) {
      const Op& op = op_at(i);
      std::vector<Turn>& turns = score.threads[op.thread];
      turns.push_back({i, i > 0 && op_at(i - 1).kind == OpKind::Fork ? i - 1 : none});
      if (op.kind == OpKind::Graph) i += static_cast<std::uint32_t>(op.amount);
      for (std::size_t other = 1; op.kind == OpKind::Join && other < score.threads.size(); ++other) {
        if (other != op.thread && !score.threads[other].empty())
          turns.push_back({i, score.threads[other].back().call});
      }
    }
    return score;
  }

  void describe(std::uint32_t call, TimedCall& timed) override {
    const Op& op = op_at(call);
    if (op.kind == OpKind::Fork || op.kind == OpKind::Join) return;
    CallModel model = calls_.model(op);
    names_[op.thread] = model.name;
    timed.before = {model.before, op.stream, model.before == HostWait::Work ? event_of(op) : none};
    timed.wake = is_sync(op) ? latency_.wake : 0;
    timed.lead = model.host_time;
    add_work(op, std::move(model.work), call, timed);
    for (std::int64_t i = 1; op.kind == OpKind::Graph && i <= op.amount; ++i)
      add_work(op_at(call + i), calls_.model(op_at(call + i)).work, call, timed);
    timed.own_work = timed.work.size();
    if (model.waits_for_work) timed.after.kind = HostWait::OwnWork;
  }

  void returned(std::uint32_t index, double start, double end) override {
    const Op& op = op_at(index);
    if (op.kind == OpKind::Fork || op.kind == OpKind::Join) return;
    Event call{.place = {.thread = op.thread, .stream = op.kind == OpKind::SyncStream ? op.stream : none},
               .name = id_of(names_[op.thread]),
               .step = index < plan_.ops.size() ? step_names_[op.step] : 0,
               .chunk = op.chunk};
    if (call.name == 0) call.kind = EventKind::HostWork;
    if (is_sync(op)) call.kind = EventKind::Sync;
    record(call, start, end, index + 1);
    if (const std::optional<CallLink::Type> type = link_type_of(op))
      builder_.add_link({*type,
                         {.stream = op.kind == OpKind::SyncEvent ? none : op.stream},
                         index + 1,
                         static_cast<std::uint32_t>(op.amount)});
  }

  void finished(const Work& work, double start, double end) override {
    if (work.engine != Engine::None) record(work.event, start, end, work.correlation);
  }

  TraceBuilder take_events() && { return std::move(builder_); }

 private:
  const Op& op_at(std::size_t index) const {
    return index < plan_.ops.size() ? plan_.ops[index] : closing_ops_.at(index - plan_.ops.size());
  }

  static bool is_sync(const Op& op) {
    return op.kind == OpKind::SyncEvent || op.kind == OpKind::SyncStream || op.kind == OpKind::SyncDevice;
  }

  /// Waiting for an event that has not been recorded is no wait.
  WorkId event_of(const Op& op) const { return recorded_[op.amount] ? static_cast<WorkId>(op.amount) : none; }

  void add_work(const Op& op, std::vector<Work> works, std::uint32_t call, TimedCall& timed) {
    for (Work& work : works) {
      work.correlation = call + 1;
      work.event.step = step_names_[op.step];
      work.event.chunk = op.chunk;
      if (work.event.kind == EventKind::Kernel) work.event.name = id_of(kernel_name_of(op));
      TimedWork& own = timed.work.emplace_back(std::move(work), op.stream, latency_.start);
      if (op.kind == OpKind::Wait) own.after = {event_of(op)};
      if (op.kind != OpKind::Record) continue;
      own.id = static_cast<WorkId>(op.amount);
      recorded_[op.amount] = true;
    }
  }

  /// The names are a few string literals, so comparing their addresses spares hashing one for each event.
  NameId id_of(const char* name) {
    const auto known = std::ranges::find(name_ids_, name, &std::pair<const char*, NameId>::first);
    return known != name_ids_.end() ? known->second
                                    : name_ids_.emplace_back(name, builder_.intern(name)).second;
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
  std::vector<bool> recorded_;      ///< For each CUDA event.
  std::vector<const char*> names_;  ///< Of the call that each thread is in.
  TraceBuilder builder_;
  std::vector<NameId> step_names_;
  std::vector<std::pair<const char*, NameId>> name_ids_;
};

}  // namespace

Trace simulate(Plan plan, const DeviceProfile& profile, const std::stop_token& stop) {
  PlanCalls calls(plan, profile);
  play_calls(calls.score(), calls, profile, plan.streams, [&stop] {
    if (stop.stop_requested()) throw Stopped();
  });
  // Sorting the events takes the most memory, and needs no Plan.
  plan.ops = std::vector<Op>();
  return std::move(calls).take_events().finish();
}

}  // namespace copyscope
