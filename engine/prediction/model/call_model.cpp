#include "engine/prediction/model/call_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace copyscope {
namespace {

/// Work on the multiprocessors, of which `filling` nanoseconds use all of them.
Work computing(Work work, double duration, double filling) {
  work.engine = Engine::Compute;
  work.duration = std::max(1.0, duration);
  work.load = std::clamp(filling / work.duration, least_load, 1.0);
  return work;
}

Work sweeping(const Work& work, const Curve& curve, Bytes bytes) {
  return computing(work, curve.at(bytes), curve.at(bytes) - curve.at(1));
}

const char* copy_call_name(const Plan& plan, const Op& op) {
  if (op.kind == OpKind::CopyBare) return "cudaMemcpy";
  if (op.kind == OpKind::CopyBatch) return "cudaMemcpyBatchAsync";
  if (op.shape == 0) return "cudaMemcpyAsync";
  return plan.shapes[op.shape].axes[1].stride == 0 ? "cudaMemcpy2DAsync" : "cudaMemcpy3DAsync";
}

bool has_blocking_launches(const Plan& plan) {
  const auto found = plan.environment.find("CUDA_LAUNCH_BLOCKING");
  return found != plan.environment.end() && found->second == "1";
}

/// The 32-bit values that an operation's kernel works on.
double values_in(const Op& op) {
  return static_cast<double>(op.bytes) / sizeof(std::uint32_t);
}

}  // namespace

CallModeller::CallModeller(const Plan& plan, const DeviceProfile& profile)
    : plan_(plan),
      profile_(profile),
      cache_(profile, cpu_footprint(plan)),
      launches_block_(has_blocking_launches(plan)),
      registered_(plan.buffers.size()),
      on_device_(plan.buffers.size()) {}

MemoryKind CallModeller::memory_of(std::size_t buffer) const {
  const PlanBuffer& own = plan_.buffers[buffer];
  if (own.page_locked() || registered_[buffer]) return MemoryKind::Pinned;
  if (own.on_host()) return MemoryKind::Pageable;
  return own.on_device() ? MemoryKind::Device : MemoryKind::Managed;
}

Placement CallModeller::placement_of(std::size_t buffer) const {
  const PlanBuffer& own = plan_.buffers[buffer];
  const PlacementProfile& known = profile_.placement;
  const Placement pages = own.huge_pages ? known.huge_pages.value_or(Placement()) : Placement();
  const Placement node = own.numa_node && *own.numa_node < std::ssize(known.numa_nodes)
                             ? known.numa_nodes[*own.numa_node]
                             : Placement();
  return {pages.pinned_copy * node.pinned_copy, pages.pageable_copy * node.pageable_copy,
          pages.pinning * node.pinning};
}

double CallModeller::host_copy_time(Bytes bytes) const {
  return cache_.time_of_copy(bytes, profile_.host_copy.at(bytes), profile_.host_copy.at(1));
}

Work CallModeller::work_for(const Op& op, EventKind kind) const {
  Work work{.engine = kind == EventKind::Upload ? Engine::Upload : Engine::Download,
            .event = {.place = {.device = 0, .stream = op.stream}, .kind = kind}};
  if (kind == EventKind::Kernel) return work;
  work.event.bytes = op.bytes;
  work.event.target = memory_of(op.target);
  if (is_copy(kind)) work.event.source = memory_of(op.source);
  return work;
}

std::vector<Work> CallModeller::migrate(std::size_t buffer, Bytes offset, Bytes bytes, bool to_device,
                                        const Curve& speed) {
  if (plan_.buffers[buffer].memory != Memory::Managed) return {};
  Bytes away = 0;
  on_device_[buffer].each(offset, offset + bytes, [&](Bytes from, Bytes to, bool there) {
    away += there == to_device ? 0 : to - from;
  });
  on_device_[buffer].assign(offset, offset + bytes, to_device);
  if (away == 0) return {};
  return {{.engine = to_device ? Engine::Upload : Engine::Download,
           .duration = speed.at(away),
           .event = {.bytes = away,
                     .place = {.device = 0},
                     .kind = to_device ? EventKind::Upload : EventKind::Download,
                     .source = MemoryKind::Managed,
                     .target = MemoryKind::Managed}}};
}

CallModel CallModeller::model(const Op& op) {
  const double call = profile_.latency.copy_call;
  if (is_host_work(op.kind)) return model_host_work(op);
  switch (op.kind) {
    case OpKind::Copy:
    case OpKind::CopyBare:
    case OpKind::CopyBatch:
    case OpKind::CopyStaged: return model_copy(op);
    case OpKind::CopyKernel:
    case OpKind::Kernel:
    case OpKind::Spin:
    case OpKind::Memset: return model_kernel(op);
    case OpKind::Prefetch:
      return {"cudaMemPrefetchAsync", HostWait::Nothing, call,
              migrate(op.target, op.target_offset, op.bytes, op.amount == 0,
                      op.amount == 0 ? profile_.memory.prefetch : profile_.memory.prefetch_back)};
    case OpKind::Record: return {"cudaEventRecord", HostWait::Nothing, call, {{.engine = Engine::None}}};
    case OpKind::Wait: return {"cudaStreamWaitEvent", HostWait::Nothing, call, {{.engine = Engine::None}}};
    case OpKind::SyncEvent: return {"cudaEventSynchronize", HostWait::Work};
    case OpKind::SyncStream: return {"cudaStreamSynchronize", HostWait::Stream};
    case OpKind::SyncDevice: return {"cudaDeviceSynchronize", HostWait::Device};
    case OpKind::Graph: return {"cudaGraphLaunch", HostWait::Nothing, profile_.latency.launch_call};
    default: return model_allocation(op);
  }
}

CallModel CallModeller::model_copy(const Op& op) {
  const EventKind direction = plan_.direction(op);
  Work work = work_for(op, direction);
  if (op.kind == OpKind::CopyBatch)
    work.event.merged = static_cast<std::uint32_t>(plan_.shapes[op.shape].piece_count() - 1);
  if (direction == EventKind::HostCopy)
    return {copy_call_name(plan_, op), HostWait::Stream, host_copy_time(op.bytes)};
  if (direction != EventKind::DeviceCopy) return model_transfer(op, work);
  return {copy_call_name(plan_, op),
          HostWait::Nothing,
          profile_.latency.launch_call,
          {sweeping(work, profile_.device_copy, op.bytes)}};
}

/// A peer copy is taken for a download: the profile knows only the link to the host.
CallModel CallModeller::model_transfer(const Op& op, Work work) {
  const LinkProfile& link = work.engine == Engine::Upload ? profile_.upload : profile_.download;
  const PieceProfile& piece = profile_.pieces;
  const auto pieces = static_cast<double>(op.shape == 0 ? 0 : plan_.shapes[op.shape].piece_count());
  CallModel call{copy_call_name(plan_, op), HostWait::Nothing, profile_.latency.copy_call};
  MemoryKind& host_side = work.engine == Engine::Upload ? work.event.source : work.event.target;
  const Placement place = placement_of(work.engine == Engine::Upload ? op.source : op.target);
  work.duration = place.pinned_copy * link.pinned.at(op.bytes);
  if (op.kind == OpKind::CopyStaged) {
    host_side = MemoryKind::Pinned;
    work.duration = std::max(link.staged.at(op.bytes),
                             op.helpers == 0 ? 0 : profile_.host_copy.at(op.bytes) / op.helpers);
    call.before = HostWait::Stream;
    call.waits_for_work = true;
  } else if (host_side == MemoryKind::Pageable) {
    time_pageable_copy(op, call, work);
  } else if (op.kind == OpKind::CopyBatch) {
    call.host_time += pieces * piece.batch;
  } else {
    work.duration += pieces * piece.pinned_row;
    if (work.engine == Engine::Upload && std::exchange(last_upload_stream_, op.stream) != op.stream)
      call.host_time += link.switching_call.level_at(op.bytes);
  }
  if (op.kind == OpKind::CopyBare) call.waits_for_work = true;
  if (plan_.streams[op.stream].kind == StreamKind::InGraph) work.least_gap = piece.graph_gap;
  call.work.push_back(std::move(work));
  return call;
}

void CallModeller::time_pageable_copy(const Op& op, CallModel& call, Work& work) const {
  const bool is_upload = work.engine == Engine::Upload;
  const LinkProfile& link = is_upload ? profile_.upload : profile_.download;
  const auto pieces = static_cast<double>(op.shape == 0 ? 0 : plan_.shapes[op.shape].piece_count());
  double whole = link.pageable_call.at(op.bytes);
  double on_wire = link.pageable.at(op.bytes);
  if (is_upload) {
    const double rows = op.kind == OpKind::CopyBatch ? 0 : pieces;
    const double gained_in_rows = std::min(1.0, rows * ratio(probe_row_bytes, op.bytes));
    const double link_time = std::min({whole, on_wire, link.pinned.at(op.bytes)});
    const double cached = std::max(link_time, cache_.time_of_copy(op.bytes, whole, link.pageable_call.at(1)));
    const double factor = std::lerp(cached / whole, 1.0, gained_in_rows);
    on_wire = std::max(link_time, on_wire * factor);
    whole *= factor;
  }
  const double placement = placement_of(is_upload ? op.source : op.target).pageable_copy;
  const double each_piece =
      op.kind == OpKind::CopyBatch ? link.pageable_call.at(1) : profile_.pieces.pageable_row;
  const double call_time = placement * whole + pieces * each_piece;
  work.duration = placement * on_wire;
  call.waits_for_work = op.bytes > link.largest_unblocked;
  call.before = call.waits_for_work ? HostWait::Stream : HostWait::Nothing;
  call.host_time =
      call.waits_for_work ? std::max(0.0, call_time - work.duration - profile_.latency.start) : call_time;
}

Work CallModeller::kernel_work(const Op& op) const {
  if (op.kind == OpKind::Memset) return sweeping(work_for(op, EventKind::Memset), profile_.memset, op.bytes);
  const KernelProfile& kernel = profile_.kernel;
  const auto amount = static_cast<double>(op.amount);
  if (op.kind == OpKind::Spin) {
    const double duration = amount + kernel.spin_extra;
    return computing(work_for(op, EventKind::Kernel), duration, op.helpers > 0 ? duration : 0);
  }
  const double floor = kernel.sweep.at(1);
  // A kernel that reaches across the link is as slow as the link.
  double across = plan_.buffers[op.target].on_host() ? profile_.download.pinned.at(op.bytes) : 0;
  if (op.kind == OpKind::CopyKernel && plan_.buffers[op.source].on_host())
    across = profile_.upload.pinned.at(op.bytes);
  const double filling =
      std::max({kernel.sweep.at(op.bytes) - floor, across, amount * values_in(op) / kernel.rounds_rate});
  // Blocks are dealt out whole, so the multiprocessor with the most of them ends last.
  constexpr double threads_in_block = 256;
  const double wave = threads_in_block * std::max(1, profile_.device.multiprocessors);
  const double in_waves = amount * std::ceil(values_in(op) / wave) * wave / kernel.rounds_rate;
  return computing(work_for(op, EventKind::Kernel),
                   floor + std::max({filling, in_waves, amount * kernel.round_time}), filling);
}

CallModel CallModeller::model_kernel(const Op& op) {
  CallModel call{.name = op.kind == OpKind::Memset ? "cudaMemsetAsync" : "cudaLaunchKernel",
                 .host_time = profile_.latency.launch_call,
                 .waits_for_work = launches_block_};
  if (op.kind != OpKind::Spin)
    call.work = migrate(op.target, op.target_offset, op.bytes, true, profile_.memory.fault);
  if (op.kind == OpKind::CopyKernel)
    std::ranges::move(migrate(op.source, op.source_offset, op.bytes, true, profile_.memory.fault),
                      std::back_inserter(call.work));
  call.work.push_back(kernel_work(op));
  return call;
}

CallModel CallModeller::model_host_work(const Op& op) {
  const auto amount = static_cast<double>(op.amount);
  if (op.kind == OpKind::HostSpin) return {.host_time = amount};
  // The profile's curve is of calls, whose fixed cost a plain memcpy does not have.
  const double copying = host_copy_time(op.bytes) - profile_.host_copy.at(1);
  CallModel call{
      .host_time = std::max({1.0, copying, amount * values_in(op) / profile_.kernel.host_rounds_rate}),
      .work = migrate(op.target, op.target_offset, op.bytes, false, profile_.memory.fault)};
  if (op.kind == OpKind::HostCopy)
    std::ranges::move(migrate(op.source, op.source_offset, op.bytes, false, profile_.memory.fault),
                      std::back_inserter(call.work));
  call.waits_for_work = !call.work.empty();
  return call;
}

CallModel CallModeller::model_allocation(const Op& op) {
  const MemoryProfile& costs = profile_.memory;
  const PlanBuffer& buffer = plan_.buffers[op.target];
  const bool takes = op.kind == OpKind::Alloc || op.kind == OpKind::Register;
  // The curves are of a pair of calls. Giving memory back waits for the device, unless it is in stream order.
  const auto half_of = [&](const Curve& pair, const char* taking, const char* giving) {
    return CallModel{takes ? taking : giving,
                     takes || buffer.memory == Memory::Pool ? HostWait::Nothing : HostWait::Device,
                     placement_of(op.target).pinning * pair.at(op.bytes) / 2};
  };
  if (op.kind == OpKind::Register || op.kind == OpKind::Unregister ||
      (buffer.page_locked() && buffer.from_system())) {
    registered_[op.target] = takes;
    return half_of(costs.registering, "cudaHostRegister", "cudaHostUnregister");
  }
  on_device_[op.target].assign(0, op.bytes, false);
  if (buffer.memory == Memory::Pageable) return {};
  if (buffer.memory == Memory::Pool) return half_of(costs.pool, "cudaMallocAsync", "cudaFreeAsync");
  if (buffer.on_host()) return half_of(costs.pinned, "cudaHostAlloc", "cudaFreeHost");
  return half_of(costs.device, buffer.on_device() ? "cudaMalloc" : "cudaMallocManaged", "cudaFree");
}

}  // namespace copyscope
