#include "engine/cuda/executor.h"

#include <chrono>

#include "engine/cuda/kernels.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

cudaMemcpyKind memcpy_kind(EventKind direction) {
  switch (direction) {
    case EventKind::Upload: return cudaMemcpyHostToDevice;
    case EventKind::Download: return cudaMemcpyDeviceToHost;
    case EventKind::HostCopy: return cudaMemcpyHostToHost;
    default: return cudaMemcpyDeviceToDevice;
  }
}

}  // namespace

cudaError_t Executor::issue(const Op& op) const {
  cudaStream_t stream = workspace_.stream(op.stream);
  switch (op.kind) {
    case OpKind::Copy:
      return cudaMemcpyAsync(workspace_.buffer(op.target) + op.target_offset,
                             workspace_.buffer(op.source) + op.source_offset, op.bytes,
                             memcpy_kind(plan_.direction(op)), stream);
    case OpKind::Kernel: {
      const Words words = words_within(op.target_offset, op.bytes);
      auto* data = reinterpret_cast<std::uint32_t*>(workspace_.buffer(op.target));
      return launch_multiply_add(data + words.first, words.count, op.amount, round_multiplier,
                                 round_increment, stream);
    }
    case OpKind::Spin: return launch_spin(op.amount, stream);
    case OpKind::Memset:
      return cudaMemsetAsync(workspace_.buffer(op.target) + op.target_offset, static_cast<int>(op.amount),
                             op.bytes, stream);
    case OpKind::SyncStream: return cudaStreamSynchronize(stream);
    case OpKind::SyncDevice: return cudaDeviceSynchronize();
  }
  return cudaErrorInvalidValue;
}

template <class BeforeEach>
Nanoseconds Executor::time_pass(const BeforeEach& before_each) {
  ++passes_;
  const auto start = std::chrono::steady_clock::now();
  for (const Op& op : plan_.ops) {
    before_each();
    if (const cudaError_t status = issue(op); status != cudaSuccess)
      throw_cuda_error(status, "do the step " + in_quotes(plan_.step_labels[op.step]));
  }
  before_each();
  check(cudaDeviceSynchronize(), "finish the steps");
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

Nanoseconds Executor::run_pass() {
  return time_pass([] {});
}

Nanoseconds Executor::run_pass(Nanoseconds (*clock)(), std::vector<Nanoseconds>& stamps) {
  stamps.assign(plan_.ops.size() + 1, 0);
  auto next = stamps.begin();
  return time_pass([&] { *next++ = clock(); });
}

}  // namespace copyscope
