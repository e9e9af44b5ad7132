#pragma once

#include <cstddef>

#include <cuda.h>

namespace copyscope {

/// The functions of CUDA's driver with which the recorder looks at a program's data. None of them changes it.
struct DriverFunctions {
  CUresult (*pointer_attributes)(unsigned, CUpointer_attribute*, void**, CUdeviceptr) = nullptr;
  CUresult (*current_device)(CUdevice*) = nullptr;
  CUresult (*set_context)(CUcontext) = nullptr;
  CUresult (*synchronize_context)() = nullptr;
  CUresult (*create_stream)(CUstream*, unsigned) = nullptr;
  CUresult (*destroy_stream)(CUstream) = nullptr;
  CUresult (*synchronize_stream)(CUstream) = nullptr;
  CUresult (*download)(void*, CUdeviceptr, std::size_t, CUstream) = nullptr;
  // Older drivers lack some of these, which are then null.
  CUresult (*exchange_capture_mode)(CUstreamCaptureMode*) = nullptr;
  CUresult (*graph_nodes)(CUgraph, CUgraphNode*, std::size_t*) = nullptr;
  CUresult (*node_type)(CUgraphNode, CUgraphNodeType*) = nullptr;
  CUresult (*kernel_node)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS*) = nullptr;
  CUresult (*copy_node)(CUgraphNode, CUDA_MEMCPY3D*) = nullptr;
  CUresult (*memset_node)(CUgraphNode, CUDA_MEMSET_NODE_PARAMS*) = nullptr;
  CUresult (*kernel_parameter)(void*, std::size_t, std::size_t*, std::size_t*) = nullptr;
  CUresult (*function_parameter)(void*, std::size_t, std::size_t*, std::size_t*) = nullptr;
};

/// Null if the program has loaded no driver, or one that lacks a function that we need.
const DriverFunctions* loaded_driver();

/// What lies at an address, as far as the driver knows.
struct MemoryAt {
  enum class Kind { Host, Device, Managed };

  Kind kind = Kind::Host;  ///< An address that the driver does not know is taken to be the host's.
  bool is_pinned = false;
  int device = -1;
  CUcontext context = nullptr;  ///< Memory of a pool, and mapped memory, has none.
  const char* start = nullptr;  ///< Of its allocation.
  std::size_t bytes = 0;
};
MemoryAt memory_at(const DriverFunctions& driver, const void* address);

}  // namespace copyscope
