#include "engine/experiment/worker/copy_calls.h"

#include "engine/experiment/worker/handles.h"

namespace copyscope {

cudaMemcpyKind memcpy_kind(const Plan& plan, const Op& copy) {
  switch (plan.stated_direction(copy).value_or(EventKind::PeerCopy)) {
    case EventKind::Upload: return cudaMemcpyHostToDevice;
    case EventKind::Download: return cudaMemcpyDeviceToHost;
    case EventKind::HostCopy: return cudaMemcpyHostToHost;
    case EventKind::DeviceCopy: return cudaMemcpyDeviceToDevice;
    default: return cudaMemcpyDefault;
  }
}

cudaError_t copy_pitched(std::byte* target, const std::byte* source, const Shape& shape, cudaMemcpyKind kind,
                         cudaStream_t stream) {
  const auto width = static_cast<std::size_t>(shape.pieces.front().bytes);
  const auto height = static_cast<std::size_t>(shape.axes[0].count);
  const auto pitch = static_cast<std::size_t>(shape.axes[0].stride);
  if (shape.axes[1].stride == 0) {
    return cudaMemcpy2DAsync(target, shape.in_source ? width : pitch, source, shape.in_source ? pitch : width,
                             width, height, kind, stream);
  }
  const cudaPitchedPtr scattered{nullptr, pitch, pitch, shape.axes[1].stride / pitch};
  const cudaPitchedPtr packed{nullptr, width, width, height};
  cudaMemcpy3DParms volume{};
  volume.srcPtr = shape.in_source ? scattered : packed;
  volume.dstPtr = shape.in_source ? packed : scattered;
  volume.srcPtr.ptr = const_cast<std::byte*>(source);
  volume.dstPtr.ptr = target;
  volume.extent = {width, height, static_cast<std::size_t>(shape.axes[1].count)};
  volume.kind = kind;
  return cudaMemcpy3DAsync(&volume, stream);
}

#if CUDART_VERSION < 12080
cudaError_t copy_batch(std::byte* /*target*/, const std::byte* /*source*/, const Plan& /*plan*/,
                       const Op& /*copy*/, cudaStream_t /*stream*/) {
  throw Refusal("unsupported",
                "A batch needs cudaMemcpyBatchAsync, which came with CUDA 12.8. This Copyscope was built "
                "with an older toolkit.");
}
#else
cudaError_t copy_batch(std::byte* target, const std::byte* source, const Plan& plan, const Op& copy,
                       cudaStream_t stream) {
  // Filling these is part of the call's cost, as it would be in a program; allocating them is not.
  thread_local std::vector<void*> targets;
  thread_local std::vector<const void*> sources;
  thread_local std::vector<std::size_t> sizes;
  targets.clear();
  sources.clear();
  sizes.clear();
  plan.each_piece(copy, [&](Bytes from, Bytes to, Bytes bytes) {
    sources.push_back(source + from);
    targets.push_back(target + to);
    sizes.push_back(bytes);
  });
  cudaMemcpyAttributes attributes{
      .srcAccessOrder = cudaMemcpySrcAccessOrderStream, .srcLocHint = {}, .dstLocHint = {}, .flags = 0};
  std::size_t first = 0;
#if CUDART_VERSION < 13000
  std::size_t failed = 0;
  return cudaMemcpyBatchAsync(targets.data(), const_cast<void**>(sources.data()), sizes.data(), sizes.size(),
                              &attributes, &first, 1, &failed, stream);
#else
  return cudaMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), sizes.size(), &attributes, &first,
                              1, stream);
#endif
}
#endif

}  // namespace copyscope
