#include "profiling/inject/driver.h"

#include <array>
#include <bit>
#include <optional>

#include <dlfcn.h>

namespace copyscope {
namespace {

std::optional<DriverFunctions> find_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) return std::nullopt;
  const auto find = [library]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  DriverFunctions driver;
  find(driver.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  find(driver.kernel_parameter, "cuKernelGetParamInfo");
  find(driver.function_parameter, "cuFuncGetParamInfo");
  if (find(driver.node_type, "cuGraphNodeGetType") &&
      find(driver.kernel_node, "cuGraphKernelNodeGetParams_v2") &&
      find(driver.copy_node, "cuGraphMemcpyNodeGetParams") &&
      find(driver.memset_node, "cuGraphMemsetNodeGetParams"))
    find(driver.graph_nodes, "cuGraphGetNodes");
  const bool is_whole =
      find(driver.pointer_attributes, "cuPointerGetAttributes") &&
      find(driver.current_device, "cuCtxGetDevice") && find(driver.set_context, "cuCtxSetCurrent") &&
      find(driver.synchronize_context, "cuCtxSynchronize") && find(driver.create_stream, "cuStreamCreate") &&
      find(driver.destroy_stream, "cuStreamDestroy_v2") &&
      find(driver.synchronize_stream, "cuStreamSynchronize") && find(driver.download, "cuMemcpyDtoHAsync_v2");
  return is_whole ? std::optional(driver) : std::nullopt;
}

}  // namespace

const DriverFunctions* loaded_driver() {
  static const std::optional<DriverFunctions> driver = find_driver();
  return driver ? &*driver : nullptr;
}

MemoryAt memory_at(const DriverFunctions& driver, const void* address) {
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  unsigned is_managed = 0;
  MemoryAt memory;
  std::array<void*, asked.size()> answers{&type,
                                          &is_managed,
                                          &memory.device,
                                          static_cast<void*>(&memory.context),
                                          static_cast<void*>(&memory.start),
                                          &memory.bytes};
  if (driver.pointer_attributes(asked.size(), asked.data(), answers.data(),
                                std::bit_cast<CUdeviceptr>(address)) != CUDA_SUCCESS)
    return {};
  memory.is_pinned = type == CU_MEMORYTYPE_HOST;
  if (type == CU_MEMORYTYPE_DEVICE) memory.kind = MemoryAt::Kind::Device;
  if (is_managed != 0) memory.kind = MemoryAt::Kind::Managed;
  return memory;
}

}  // namespace copyscope
