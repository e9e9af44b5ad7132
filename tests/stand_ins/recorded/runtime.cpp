// A stand-in for the runtime, which is linked into its program as the real one usually is. As there, each
// function tells CUPTI of its call itself.
#include "tests/stand_ins/recorded/gpu.h"

namespace gpu = stand_in_gpu;
using stand_in::report_call;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): they are
// the runtime's.
extern "C" {

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, nullptr, gpu::context(),
              [&](std::uint32_t call) { *address = gpu::allocate(bytes, call); });
  return cudaSuccess;
}

cudaError_t cudaFree(void* address) {
  const cudaFree_v3020_params given{address};
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaFree_v3020, &given, gpu::context(),
              [&](std::uint32_t call) { gpu::release(address, call); });
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
  const cudaMemcpy_v3020_params given{target, source, bytes, kind};
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, &given, gpu::context(),
              [&](std::uint32_t call) {
                gpu::copy(target, source, bytes, call);
                gpu::wait();
              });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const cudaMemcpyAsync_v3020_params given{target, source, bytes, kind, stream};
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020, &given,
              gpu::context(), [&](std::uint32_t call) { gpu::copy(target, source, bytes, call); });
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 /*grid*/, dim3 /*block*/, void** arguments,
                             std::size_t /*shared*/, cudaStream_t /*stream*/) {
  report_call(
      CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, nullptr, gpu::context(),
      [&](std::uint32_t /*call*/) { gpu::launch(*static_cast<const gpu::Kernel*>(kernel), arguments); });
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, nullptr,
              gpu::context(), [](std::uint32_t /*call*/) { gpu::wait(); });
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const cudaStreamBeginCapture_v10000_params given{stream, mode};
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaStreamBeginCapture_v10000, &given,
              gpu::context(), [](std::uint32_t /*call*/) { gpu::begin_capture(); });
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const cudaStreamEndCapture_v10000_params given{stream, graph};
  bool is_whole = false;
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaStreamEndCapture_v10000, &given,
              gpu::context(), [&](std::uint32_t /*call*/) { is_whole = gpu::end_capture(); });
  return is_whole ? cudaSuccess : cudaErrorStreamCaptureInvalidated;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
