// The CUDA calls that copy a shape.
#pragma once

#include "engine/experiment/worker/handles.h"

namespace copyscope {

cudaMemcpyKind memcpy_kind(const Plan& plan, const Op& copy);

/// cudaMemcpy2DAsync, or cudaMemcpy3DAsync if the shape has a second axis.
cudaError_t copy_pitched(std::byte* target, const std::byte* source, const Shape& shape, cudaMemcpyKind kind,
                         cudaStream_t stream);

/// cudaMemcpyBatchAsync of the op's pieces, given where its two buffers start.
cudaError_t copy_batch(std::byte* target, const std::byte* source, const Plan& plan, const Op& copy,
                       cudaStream_t stream);

}  // namespace copyscope
