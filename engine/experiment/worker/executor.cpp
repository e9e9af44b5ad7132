#include "engine/experiment/worker/executor.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "engine/experiment/worker/copy_calls.h"
#include "engine/experiment/worker/host_work.h"
#include "engine/experiment/worker/kernels.h"
#include "profiling/base/text.h"
#include "profiling/base/thread_id.h"

namespace copyscope {

Executor::Executor(const Plan& plan, Workspace& workspace)
    : plan_(plan), workspace_(workspace), thread_ids_(plan.threads, this_thread_id()) {
  check(cudaGetDevice(&device_), "name its GPU");
  for (const PlanStream& stream : plan.streams) streams_.push_back(make_stream(stream));
  while (std::ssize(events_) < plan.events) events_.push_back(make_event());
  for (int thread = 1; thread < plan.threads; ++thread) {
    threads_.emplace_back(std::make_unique<HostThread>())->post([this, thread] {
      thread_ids_[thread] = this_thread_id();
    });
  }
  join_threads();
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::CopyStaged) stagers_.try_emplace({op.helpers, op.amount}, stager_settings(op));
  }
}

void Executor::join_threads() {
  for (const auto& thread : threads_) thread->wait();
}

Nanoseconds Executor::run_pass(PassLog* log) {
  ++passes_;
  if (log != nullptr) log->ends = log->starts = std::vector<Nanoseconds>(plan_.ops.size() + 1);
  const auto start = std::chrono::steady_clock::now();
  issue_range(0, plan_.ops.size(), log);
  join_threads();
  if (log != nullptr) log->starts.back() = log->clock();
  check(cudaDeviceSynchronize(), "finish the steps");
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

void Executor::issue_range(std::size_t first, std::size_t end, PassLog* log) {
  for (std::size_t i = first; i < end; ++i) {
    const Op& op = plan_.ops[i];
    if (log != nullptr) log->starts[i] = log->clock();
    cudaError_t status = cudaSuccess;
    if (op.kind == OpKind::Graph) {
      status = launch_graph(i);
      i += op.amount;
    } else if (op.kind == OpKind::Fork) {
      threads_[plan_.ops[i + 1].thread - 1]->post(
          [this, i, count = op.amount, log] { issue_range(i + 1, i + 1 + count, log); });
      i += op.amount;
    } else {
      status = issue(op, streams_[op.stream].get());
      if (log != nullptr && is_host_work(op.kind)) log->ends[i] = log->clock();
    }
    if (status != cudaSuccess)
      throw_cuda_error(status, "do the step " + in_quotes(plan_.step_labels[op.step]));
  }
}

cudaError_t Executor::launch_graph(std::size_t index) {
  const Op& launch = plan_.ops[index];
  BuiltGraph& built = graphs_[launch.bytes];
  const auto has_moved = [this](const auto& buffer) {
    return workspace_.buffer(buffer.first) != buffer.second;
  };
  if (!built.graph || std::ranges::any_of(built.transient_buffers, has_moved)) {
    // The default streams cannot be captured, so a stream of our own stands in for the launching one.
    const Stream origin = make_stream();
    built.transient_buffers.clear();
    check(cudaStreamBeginCapture(origin.get(), cudaStreamCaptureModeRelaxed), "capture a graph");
    for (const Op& op : std::span(plan_.ops).subspan(index + 1, launch.amount)) {
      check(issue(op, op.stream == launch.stream ? origin.get() : streams_[op.stream].get()),
            "capture a graph");
      for (const std::size_t buffer : {op.source, op.target}) {
        if (has_target(op.kind) && plan_.buffers[buffer].transient)
          built.transient_buffers.emplace_back(buffer, workspace_.buffer(buffer));
      }
    }
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t ready = nullptr;
    check(cudaStreamEndCapture(origin.get(), &captured), "capture a graph");
    check(cudaGraphInstantiate(&ready, CudaGraph(captured).get(), 0), "build a graph");
    built.graph.reset(ready);
  }
  return cudaGraphLaunch(built.graph.get(), streams_[launch.stream].get());
}

cudaError_t Executor::issue_copy(const Op& op, cudaStream_t stream) {
  std::byte* target_buffer = workspace_.buffer(op.target);
  const std::byte* source_buffer = workspace_.buffer(op.source);
  std::byte* target = target_buffer + op.target_offset;
  const std::byte* source = source_buffer + op.source_offset;
  switch (op.kind) {
    case OpKind::Copy:
      if (op.shape != 0)
        return copy_pitched(target, source, plan_.shapes[op.shape], memcpy_kind(plan_, op), stream);
      return cudaMemcpyAsync(target, source, op.bytes, memcpy_kind(plan_, op), stream);
    case OpKind::CopyBare: return cudaMemcpy(target, source, op.bytes, memcpy_kind(plan_, op));
    case OpKind::CopyBatch: return copy_batch(target_buffer, source_buffer, plan_, op, stream);
    case OpKind::CopyKernel: return launch_copy(target, source, op.bytes, stream);
    case OpKind::CopyStaged: {
      if (is_left_to_driver(op)) {
        check(cudaMemcpyAsync(target, source, op.bytes, cudaMemcpyDefault, stream), "copy");
        return cudaStreamSynchronize(stream);
      }
      check(cudaStreamSynchronize(stream), "wait for the stream before a staged copy");
      stagers_.at({op.helpers, op.amount})
          .copy(target, source, op.bytes, plan_.direction(op) == EventKind::Upload);
      break;
    }
    default:
      plan_.each_piece(op, [&](Bytes from, Bytes to, Bytes bytes) {
        std::memcpy(target_buffer + to, source_buffer + from, bytes);
      });
  }
  return cudaSuccess;
}

cudaError_t Executor::issue(const Op& op, cudaStream_t stream) {
  if (moves_bytes(op.kind)) return issue_copy(op, stream);
  const auto target = [&] { return workspace_.buffer(op.target) + op.target_offset; };
  switch (op.kind) {
    case OpKind::Kernel: {
      const Words words = words_within(op.target_offset, op.bytes);
      auto* data = reinterpret_cast<std::uint32_t*>(workspace_.buffer(op.target));
      return launch_multiply_add(data + words.first, words.count, op.amount, round_multiplier,
                                 round_increment, stream);
    }
    case OpKind::Spin: return launch_spin(op.amount, op.helpers > 0, stream);
    case OpKind::Memset: return cudaMemsetAsync(target(), static_cast<int>(op.amount), op.bytes, stream);
    case OpKind::Prefetch:
      return cudaMemPrefetchAsync(
          target(), op.bytes, {op.amount == 1 ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device_},
          0, stream);
    case OpKind::Record: return cudaEventRecord(events_[op.amount].get(), stream);
    case OpKind::Wait: return cudaStreamWaitEvent(stream, events_[op.amount].get(), 0);
    case OpKind::SyncEvent: return cudaEventSynchronize(events_[op.amount].get());
    case OpKind::SyncStream: return cudaStreamSynchronize(stream);
    case OpKind::SyncDevice: return cudaDeviceSynchronize();
    case OpKind::HostKernel:
      multiply_add_on_host(workspace_.buffer(op.target), words_within(op.target_offset, op.bytes), op.amount);
      break;
    case OpKind::HostSpin: spin_on_host(op.amount); break;
    case OpKind::Alloc: workspace_.allocation(op.target).acquire(stream); break;
    case OpKind::Free: workspace_.allocation(op.target).release(stream); break;
    case OpKind::Register: workspace_.allocation(op.target).pin(); break;
    case OpKind::Unregister: workspace_.allocation(op.target).unpin(); break;
    case OpKind::Join: join_threads(); break;
    default: return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

}  // namespace copyscope
