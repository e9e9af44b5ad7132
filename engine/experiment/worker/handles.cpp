#include "engine/experiment/worker/handles.h"

#include <fmt/core.h>

namespace copyscope {

void throw_cuda_error(cudaError_t status, std::string_view what) {
  const std::string message =
      fmt::format("CUDA could not {}: {} ({}).", what, cudaGetErrorString(status), cudaGetErrorName(status));
  if (status == cudaErrorMemoryAllocation) throw out_of_memory(message);
  if (status == cudaErrorNotSupported) throw Refusal("unsupported", message);
  throw run_failed(message);
}

void HandleDeleter::operator()(cudaStream_t stream) const {
  if (stream != cudaStreamLegacy && stream != cudaStreamPerThread) cudaStreamDestroy(stream);
}

Stream make_stream(const PlanStream& stream) {
  if (stream.kind == StreamKind::Legacy) return Stream(cudaStreamLegacy);
  if (stream.kind == StreamKind::PerThread) return Stream(cudaStreamPerThread);
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(nullptr, &highest), "tell its stream priorities");
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithPriority(
            &made, stream.kind == StreamKind::Blocking ? cudaStreamDefault : cudaStreamNonBlocking,
            stream.high_priority ? highest : 0),
        "create a stream");
  return Stream(made);
}

CudaEvent make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return CudaEvent(event);
}

}  // namespace copyscope
