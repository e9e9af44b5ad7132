// Devices, contexts and cuGetProcAddress.
#include <cstring>

#include <unistd.h>

#include "tests/stand_ins/driver/machine.h"

using namespace stand_in;

namespace {

struct Listed {
  std::string_view name;
  int version = 0;
  void* legacy = nullptr;
  void* per_thread = nullptr;
};

/// Every new version is this function, whose result no other function gives.
CUresult function_of_the_future() {
  return CUDA_ERROR_UNKNOWN;
}

/// The real driver does not promise to hand out the address that it exports, so for one function we do not.
CUresult allocate_at_another_address(CUdeviceptr* address, std::size_t bytes) {
  return cuMemAlloc(address, bytes);
}

}  // namespace

extern "C" CUresult first_get_proc_address(const char* name, void** function, int version,
                                           cuuint64_t flags) asm("cuGetProcAddress");
CUresult first_get_proc_address(const char* name, void** function, int version, cuuint64_t flags) {
  return cuGetProcAddress(name, function, version, flags, nullptr);
}

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* /*status*/) {
#define LIST_ONE(name, version) Listed{#name, version, reinterpret_cast<void*>(name)},
#define LIST_TWO(name, version, suffix) \
  Listed{#name, version, reinterpret_cast<void*>(name), reinterpret_cast<void*>(DRIVER_JOINED(name, suffix))},
  // Of those that fit, the last one counts.
  static const std::array listed{
      Listed{"cuGetProcAddress", 11030, reinterpret_cast<void*>(first_get_proc_address)},
      DRIVER_FUNCTIONS(LIST_ONE, LIST_TWO)
          Listed{"cuMemAlloc", 3020, reinterpret_cast<void*>(allocate_at_another_address)}};
  *function = nullptr;
  for (const Listed& each : listed) {
    if (each.name != name || each.version > version) continue;
    const bool is_per_thread =
        flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM && each.per_thread != nullptr;
    *function = is_per_thread ? each.per_thread : each.legacy;
  }
  if (const char* newer = std::getenv("STAND_IN_NEWER");
      newer != nullptr && version >= 99000 && std::strcmp(name, newer) == 0)
    *function = reinterpret_cast<void*>(function_of_the_future);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  if (machine().initialized_in == 0) machine().initialized_in = getpid();
  return in_driver([] { return CUDA_SUCCESS; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED ? static_cast<int>(setting("STAND_IN_INTEGRATED")) : 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  *bytes = machine().capacity;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return in_driver([&] {
    *context = &machine().contexts.at(device);
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return in_driver([&] {
    CUcontext context = &machine().contexts.at(device);
    wait_for_context(context);
    free_memory_of(context);
    for (CUevent_st& event : machine().events) {
      if (event.context == context) event = {};
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return in_driver([&] {
    *context = current_context();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  if (!this_thread().contexts.empty()) this_thread().contexts.pop_back();
  return context == nullptr ? CUDA_SUCCESS : cuCtxPushCurrent(context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  this_thread().contexts.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return in_context([&] {
    *context = current_context();
    this_thread().contexts.pop_back();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return in_context([&] {
    *device = static_cast<CUdevice>(current_context() - machine().contexts.data());
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSynchronize() {
  return in_context([] {
    // This conflicts with a capture whatever the modes are.
    for (const CUstream_st& stream : machine().streams) {
      if (stream.context != current_context() || !stream.capture) continue;
      stream.capture->is_spoiled = true;
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    wait_for_context(current_context());
    shrink_pool(machine().pool.threshold);
    return CUDA_SUCCESS;
  });
}
