// Keeps device and pinned blocks that a program frees and allocates again and again.
//
// A free still waits for all work on the GPU, and then clears the block. So an allocation that reuses one has
// nothing to wait for. Before a block is touched, the driver is asked whether it is still the same
// allocation: it may have died with its context, or have been freed by a call that we do not see.
#pragma once

#include "engine/boost/hook.h"
#include "profiling/base/units.h"

namespace copyscope::boosting {

CUresult allocate_device(const Original<PFN_cuMemAlloc_v3020>& original, CUdeviceptr* address,
                         std::size_t bytes);
CUresult allocate_pinned(const Original<PFN_cuMemAllocHost_v3020>& original, void** pointer,
                         std::size_t bytes);
CUresult allocate_pinned(const Original<PFN_cuMemHostAlloc_v2020>& original, void** pointer,
                         std::size_t bytes, unsigned flags);
CUresult free_device(const Original<PFN_cuMemFree_v3020>& original, CUdeviceptr address);
CUresult free_pinned(const Original<PFN_cuMemFreeHost_v2000>& original, void* pointer);

/// Another process or device may go on using a block that was exported to it, so that block is never kept.
void note_exported(CUdeviceptr address);

template <class Function, class Handle, class... Rest>
CUresult export_block(const Function& original, Handle handle, CUdeviceptr address, Rest... rest) {
  note_exported(address);
  return original(handle, address, rest...);
}

/// The device memory that is kept in this context.
Bytes kept_device_bytes(CUcontext context);

/// Frees every kept block, and keeps none from now on. Returns whether there were any.
bool give_back_blocks();

}  // namespace copyscope::boosting
