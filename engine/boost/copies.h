// Stages large copies between pageable memory and the GPU.
//
// CUDA lets such a copy wait for its stream, and lets the program use the host buffer as soon as an upload or
// a synchronous download returns. A staged copy waits for the stream, and returns when every byte has
// arrived.
#pragma once

#include "engine/boost/hook.h"

namespace copyscope::boosting {

CUresult upload(const Original<PFN_cuMemcpyHtoD_v3020>& original, CUdeviceptr target, const void* source,
                std::size_t bytes);
CUresult upload(const Original<PFN_cuMemcpyHtoDAsync_v3020>& original, CUdeviceptr target, const void* source,
                std::size_t bytes, CUstream stream);
CUresult download(const Original<PFN_cuMemcpyDtoH_v3020>& original, void* target, CUdeviceptr source,
                  std::size_t bytes);
CUresult download(const Original<PFN_cuMemcpyDtoHAsync_v3020>& original, void* target, CUdeviceptr source,
                  std::size_t bytes, CUstream stream);
CUresult copy_either_way(const Original<PFN_cuMemcpy_v4000>& original, CUdeviceptr target, CUdeviceptr source,
                         std::size_t bytes);
CUresult copy_either_way(const Original<PFN_cuMemcpyAsync_v4000>& original, CUdeviceptr target,
                         CUdeviceptr source, std::size_t bytes, CUstream stream);

/// Frees the pinned slots, unless a copy is using them. Returns whether there were any.
bool give_back_slots();

}  // namespace copyscope::boosting
