// The driver's functions that the fixes call for themselves. These calls do not pass through our entry
// points.
#pragma once

#include <cudaTypedefs.h>

#include "engine/boost/loader.h"
#include "profiling/base/units.h"

namespace copyscope::boosting {

struct Driver {
  /// Converts to whichever pointer type it initializes.
  struct Found {
    void* address = nullptr;
    template <class Pointer>
    operator Pointer() const {
      return reinterpret_cast<Pointer>(address);
    }
  };
  Found find(const char* symbol) {
    void* address = driver_symbol(symbol);
    is_complete = is_complete && address != nullptr;
    return {address};
  }

  bool is_complete = true;
  PFN_cuCtxGetCurrent_v4000 current_context = find("cuCtxGetCurrent");
  PFN_cuCtxGetDevice_v2000 current_device = find("cuCtxGetDevice");
  PFN_cuCtxPushCurrent_v4000 push_context = find("cuCtxPushCurrent_v2");
  PFN_cuCtxPopCurrent_v4000 pop_context = find("cuCtxPopCurrent_v2");
  PFN_cuCtxSynchronize_v2000 synchronize_context = find("cuCtxSynchronize");
  PFN_cuDeviceGetAttribute_v2000 device_attribute = find("cuDeviceGetAttribute");
  PFN_cuDeviceTotalMem_v3020 device_memory = find("cuDeviceTotalMem_v2");
  PFN_cuPointerGetAttributes_v7000 pointer_attributes = find("cuPointerGetAttributes");
  PFN_cuMemGetInfo_v3020 memory_info = find("cuMemGetInfo_v2");
  PFN_cuMemFree_v3020 free_device = find("cuMemFree_v2");
  PFN_cuMemHostAlloc_v2020 allocate_pinned = find("cuMemHostAlloc");
  PFN_cuMemFreeHost_v2000 free_pinned = find("cuMemFreeHost");
  PFN_cuMemsetD8Async_v3020 fill = find("cuMemsetD8Async");
  PFN_cuMemcpyHtoDAsync_v3020 upload = find("cuMemcpyHtoDAsync_v2");
  PFN_cuMemcpyDtoHAsync_v3020 download = find("cuMemcpyDtoHAsync_v2");
  PFN_cuStreamGetCtx_v9020 stream_context = find("cuStreamGetCtx");
  PFN_cuStreamIsCapturing_v10000 stream_capture = find("cuStreamIsCapturing");
  PFN_cuStreamQuery_v2000 query_stream = find("cuStreamQuery");
  PFN_cuStreamSynchronize_v2000 synchronize_stream = find("cuStreamSynchronize");
  PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange_capture_mode =
      find("cuThreadExchangeStreamCaptureMode");
  PFN_cuLaunchHostFunc_v10000 launch_host_function = find("cuLaunchHostFunc");
  PFN_cuEventCreate_v2000 create_event = find("cuEventCreate");
  PFN_cuEventDestroy_v4000 destroy_event = find("cuEventDestroy_v2");
  PFN_cuEventRecord_v2000 record_event = find("cuEventRecord");
  PFN_cuEventQuery_v2000 query_event = find("cuEventQuery");
  PFN_cuDeviceGetDefaultMemPool_v11020 default_pool = find("cuDeviceGetDefaultMemPool");
  PFN_cuMemPoolGetAttribute_v11020 pool_attribute = find("cuMemPoolGetAttribute");
  PFN_cuMemPoolSetAttribute_v11020 set_pool_attribute = find("cuMemPoolSetAttribute");
  PFN_cuMemPoolTrimTo_v11020 trim_pool = find("cuMemPoolTrimTo");
};

/// Whether the program has loaded a driver that has all those functions. Only then may driver() be called.
bool find_driver();
const Driver& driver();

/// What the driver knows of an address. All of it is zero for pageable memory.
struct Allocation {
  bool is_answered = false;
  unsigned type = 0;  ///< A CUmemorytype.
  /// No other allocation of this process ever has the same number, even if it has the same address.
  unsigned long long id = 0;
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  int device = 0;
  unsigned is_managed = 0;
  /// This is set on memory that is shared with a network card or a disk.
  unsigned has_synchronous_operations = 0;

  bool is_pageable() const { return is_answered && type == 0; }
};
Allocation allocation_at(CUdeviceptr address);

/// With unified addressing, the driver takes a host address wherever it takes a device address.
inline CUdeviceptr as_address(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}
inline std::byte* as_pointer(CUdeviceptr address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Makes a context current on this thread for a while.
class ContextPushed {
 public:
  explicit ContextPushed(CUcontext context) : is_pushed_(driver().push_context(context) == CUDA_SUCCESS) {}
  ~ContextPushed();
  ContextPushed(const ContextPushed&) = delete;
  ContextPushed& operator=(const ContextPushed&) = delete;

 private:
  bool is_pushed_;
};

}  // namespace copyscope::boosting
