// By default a GPU's stream-ordered pool gives its unused memory back at every sync, and must get it anew for
// the next cudaMallocAsync. This raises the default pool's release threshold, unless the program sets one.
#pragma once

#include "engine/boost/hook.h"
#include "profiling/base/units.h"

namespace copyscope::boosting {

CUresult allocate_in_stream(const Original<PFN_cuMemAllocAsync_v11020>& original, CUdeviceptr* address,
                            std::size_t bytes, CUstream stream);
CUresult set_pool_attribute(const Original<PFN_cuMemPoolSetAttribute_v11020>& original, CUmemoryPool pool,
                            CUmemPool_attribute attribute, void* value);
/// The program reads the threshold that it would have read without us.
CUresult get_pool_attribute(const Original<PFN_cuMemPoolGetAttribute_v11020>& original, CUmemoryPool pool,
                            CUmemPool_attribute attribute, void* value);

/// The unused memory in the current GPU's pool, if we have raised its threshold.
Bytes kept_pool_bytes();

/// Puts the thresholds back for good, and empties the pools. Returns whether any was raised.
bool give_back_pools();

}  // namespace copyscope::boosting
