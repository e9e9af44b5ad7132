#include "engine/model/simulator.h"

#include <algorithm>
#include <cmath>

#include "engine/model/gpu_model.h"
#include "profiling/base/error.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

/// With this much unfinished work in a stream, the next call waits for room. CUDA documents no figure.
constexpr std::size_t launch_queue_depth = 1024;
/// The hardware runs at most 128 kernels at once.
constexpr double least_kernel_load = 1.0 / 128;

MemoryKind traced_memory(Memory memory) {
  return memory == Memory::Pageable ? MemoryKind::Pageable
         : memory == Memory::Pinned ? MemoryKind::Pinned
                                    : MemoryKind::Device;
}

/// The host's half of the simulator: one thread that makes a call for each operation.
class HostModel {
 public:
  HostModel(const Plan& plan, const DeviceProfile& profile)
      : plan_(plan),
        profile_(profile),
        latency_(profile.latency),
        gpu_(profile, plan.streams,
             [this](std::size_t id, double start, double end) { record_work(id, start, end); }) {
    for (const std::string& label : plan.step_labels) step_names_.push_back(builder_.intern(label));
    builder_.name_device(0, profile.device.name);
  }

  Trace run(const std::stop_token& stop) && {
    for (std::size_t id = 0; id < plan_.ops.size(); ++id) {
      if (stop.stop_requested()) throw Stopped();
      const Op& op = plan_.ops[id];
      Event call = call_from_now(op.kind);
      call.step = step_names_[op.step];
      call.chunk = op.chunk;
      if (op.kind == OpKind::SyncStream) call.place.stream = op.stream;
      issue(op, id);
      record_call(call, id);
    }
    const Event last_wait = call_from_now(OpKind::SyncDevice);
    wait_until(gpu_.drain_all());
    record_call(last_wait, plan_.ops.size());
    return std::move(builder_).finish();
  }

 private:
  Event call_from_now(OpKind kind) {
    // In the order of OpKind.
    static constexpr std::array names{"cudaMemcpyAsync", "cudaLaunchKernel",      "cudaLaunchKernel",
                                      "cudaMemsetAsync", "cudaStreamSynchronize", "cudaDeviceSynchronize"};
    return {
        .start = std::llround(now_),
        .place = {.thread = 0},
        .name = builder_.intern(names.at(static_cast<std::size_t>(kind))),
        .kind = kind == OpKind::SyncStream || kind == OpKind::SyncDevice ? EventKind::Sync : EventKind::Call};
  }

  void record_call(Event call, std::size_t id) {
    call.end = std::llround(now_);
    builder_.add(call, static_cast<std::uint32_t>(id + 1));
  }

  void record_work(std::size_t id, double start, double end) {
    const Op& op = plan_.ops[id];
    Event event{.start = std::llround(start),
                .end = std::llround(end),
                .place = {.device = 0, .stream = op.stream},
                .step = step_names_[op.step],
                .chunk = op.chunk};
    if (op.kind == OpKind::Kernel || op.kind == OpKind::Spin) {
      event.kind = EventKind::Kernel;
      event.name = builder_.intern(op.kind == OpKind::Spin ? "spin" : "multiply_add");
    } else {
      event.kind = op.kind == OpKind::Copy ? plan_.direction(op) : EventKind::Memset;
      event.bytes = op.bytes;
      event.target = traced_memory(plan_.buffers[op.target].memory);
      if (op.kind == OpKind::Copy) event.source = traced_memory(plan_.buffers[op.source].memory);
    }
    builder_.add(event, static_cast<std::uint32_t>(id + 1));
  }

  void wait_until(double done) { now_ = std::max(now_ + latency_.wake / 2, done + latency_.wake); }

  void submit(const Op& op, double call_time, Work work) {
    now_ = std::max(now_, gpu_.drain(op.stream, launch_queue_depth - 1)) + call_time;
    work.earliest = now_ + latency_.start;
    gpu_.submit(op.stream, work);
  }

  /// Work on the multiprocessors, of which `filling` nanoseconds use all of them.
  void submit_compute(const Op& op, std::size_t id, double duration, double filling) {
    const double load = std::clamp(filling / duration, least_kernel_load, 1.0);
    submit(op, latency_.launch_call, {.id = id, .duration = duration, .load = load});
  }

  void submit_sweep(const Op& op, std::size_t id, const Curve& curve) {
    submit_compute(op, id, curve.at(op.bytes), curve.at(op.bytes) - curve.at(1));
  }

  void issue(const Op& op, std::size_t id) {
    const KernelProfile& kernel = profile_.kernel;
    const auto amount = static_cast<double>(op.amount);
    switch (op.kind) {
      case OpKind::Copy: issue_copy(op, id); break;
      case OpKind::Kernel: {
        const double floor = kernel.sweep.at(1);
        const double filling = std::max(kernel.sweep.at(op.bytes) - floor,
                                        amount * static_cast<double>(op.bytes) / 4 / kernel.rounds_rate);
        submit_compute(op, id, floor + std::max(filling, amount * kernel.round_time), filling);
        break;
      }
      case OpKind::Spin: submit_compute(op, id, std::max(1.0, amount + kernel.spin_extra), 0); break;
      case OpKind::Memset: submit_sweep(op, id, profile_.memset); break;
      case OpKind::SyncStream: wait_until(gpu_.drain(op.stream)); break;
      case OpKind::SyncDevice: wait_until(gpu_.drain_all()); break;
    }
  }

  void issue_copy(const Op& op, std::size_t id) {
    const EventKind direction = plan_.direction(op);
    if (direction == EventKind::DeviceCopy) {
      submit_sweep(op, id, profile_.device_copy);
      return;
    }
    if (direction == EventKind::HostCopy) {
      now_ = std::max(now_, gpu_.drain(op.stream)) + profile_.host_copy.at(op.bytes);
      return;
    }
    const bool upload = direction == EventKind::Upload;
    const LinkProfile& link = upload ? profile_.upload : profile_.download;
    Work work{.id = id, .engine = upload ? Engine::Upload : Engine::Download};
    if (plan_.buffers[upload ? op.source : op.target].memory != Memory::Pageable) {
      work.duration = link.pinned.at(op.bytes);
      submit(op, latency_.copy_call, work);
      return;
    }
    // The driver stages pageable memory on the calling thread, so the call lasts about as long as the copy.
    work.duration = link.pageable.at(op.bytes);
    const double call_time = link.pageable_call.at(op.bytes);
    if (op.bytes <= link.largest_unblocked) {
      submit(op, call_time, work);
      return;
    }
    now_ = std::max(now_, gpu_.drain(op.stream));
    submit(op, std::max(0.0, call_time - work.duration - latency_.start), work);
    now_ = gpu_.drain(op.stream);
  }

  const Plan& plan_;
  const DeviceProfile& profile_;
  const LatencyProfile& latency_;
  GpuModel gpu_;
  TraceBuilder builder_;
  std::vector<NameId> step_names_;
  double now_ = 0;
};

}  // namespace

Trace simulate(const Plan& plan, const DeviceProfile& profile, const std::stop_token& stop) {
  return HostModel(plan, profile).run(stop);
}

}  // namespace copyscope
