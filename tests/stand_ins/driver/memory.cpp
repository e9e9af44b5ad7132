// Allocations and the stream-ordered pool. New memory is zero, and freed memory is unmapped.
#include <algorithm>
#include <cstring>

#include <sys/mman.h>

#include "tests/stand_ins/driver/machine.h"

using namespace stand_in;

namespace {

std::size_t bytes_of(std::initializer_list<Kind> kinds) {
  std::size_t bytes = 0;
  for (const auto& [address, memory] : machine().memory) {
    if (std::ranges::count(kinds, memory.kind) > 0) bytes += memory.bytes;
  }
  return bytes;
}

CUdeviceptr map_memory(Kind kind, std::size_t bytes) {
  void* mapped =
      mmap(machine().last_freed, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) misused("the host has too little memory");
  const auto address = reinterpret_cast<CUdeviceptr>(mapped);
  machine().memory[address] = {kind, bytes, current_context(), ++machine().allocations};
  return address;
}

void unmap_memory(CUdeviceptr address) {
  const Memory memory = machine().memory.at(address);
  machine().memory.erase(address);
  if (memory.kind != Kind::Registered) munmap(bytes_at(address), memory.bytes);
  machine().last_freed = bytes_at(address);
  if (memory.kind == Kind::Pooled) machine().pool.used -= memory.bytes;
}

CUresult allocate(Kind kind, CUdeviceptr* address, std::size_t bytes) {
  return in_context([&] {
    if (address == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (spoils_a_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    const bool is_pinned = kind == Kind::Pinned;
    if (bytes > (is_pinned ? machine().capacity - bytes_of({Kind::Pinned}) : free_device_bytes()))
      return CUDA_ERROR_OUT_OF_MEMORY;
    // The library keeps only blocks that were slow to allocate.
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    *address = map_memory(kind, bytes);
    ++machine().counts[is_pinned ? "pinned_allocations" : "device_allocations"];
    std::size_t& most = machine().counts[is_pinned ? "most_pinned_bytes" : "most_device_bytes"];
    most = std::max(most, bytes_of({kind}));
    return CUDA_SUCCESS;
  });
}

CUresult free_memory(bool on_host, CUdeviceptr address) {
  return in_context([&] {
    if (address == 0) return CUDA_SUCCESS;
    const auto found = machine().memory.find(address);
    if (found == machine().memory.end() || found->second.is_on_host() != on_host)
      return CUDA_ERROR_INVALID_VALUE;
    if (spoils_a_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    for (CUctx_st& context : machine().contexts) wait_for_context(&context);
    unmap_memory(address);
    ++machine().counts[on_host ? "pinned_frees" : "device_frees"];
    return CUDA_SUCCESS;
  });
}

template <class Value>
void put(void* place, Value value) {
  std::memcpy(place, &value, sizeof value);
}

}  // namespace

std::map<CUdeviceptr, Memory>::iterator stand_in::memory_at(CUdeviceptr address) {
  auto& memory = machine().memory;
  auto found = memory.upper_bound(address);
  if (found == memory.begin()) return memory.end();
  --found;
  return address - found->first < found->second.bytes ? found : memory.end();
}

std::size_t stand_in::free_device_bytes() {
  return machine().capacity - bytes_of({Kind::Device, Kind::Managed}) - machine().pool.reserved;
}

void stand_in::free_memory_of(CUcontext context) {
  for (const auto& [address, memory] : std::map(machine().memory)) {
    if (memory.context == context && memory.kind != Kind::Pooled) unmap_memory(address);
  }
}

void stand_in::shrink_pool(cuuint64_t bytes_to_keep) {
  CUmemPoolHandle_st& pool = machine().pool;
  pool.reserved = std::clamp(bytes_to_keep, pool.used, pool.reserved);
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return allocate(Kind::Device, address, bytes);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate(Kind::Managed, address, bytes);
}

CUresult cuMemAllocHost(void** pointer, std::size_t bytes) {
  CUdeviceptr address = 0;
  const CUresult result = allocate(Kind::Pinned, pointer == nullptr ? nullptr : &address, bytes);
  if (result == CUDA_SUCCESS) *pointer = bytes_at(address);
  return result;
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return cuMemAllocHost(pointer, bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  return free_memory(false, address);
}

CUresult cuMemFreeHost(void* pointer) {
  return free_memory(true, reinterpret_cast<CUdeviceptr>(pointer));
}

CUresult cuMemHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  return in_context([&] {
    machine().memory[reinterpret_cast<CUdeviceptr>(pointer)] = {Kind::Registered, bytes, current_context(),
                                                                ++machine().allocations};
    ++machine().counts["registrations"];
    return CUDA_SUCCESS;
  });
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return in_context([&] {
    *free = free_device_bytes();
    *total = machine().capacity;
    return CUDA_SUCCESS;
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* /*handle*/, CUdeviceptr /*address*/) {
  return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute /*attribute*/, CUdeviceptr address) {
  return in_driver([&] {
    memory_at(address)->second.has_synchronous_operations = *static_cast<const unsigned*>(value);
    return CUDA_SUCCESS;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return in_driver([&] {
    const auto found = memory_at(address);
    const bool is_known = found != machine().memory.end();
    const Memory memory = is_known ? found->second : Memory();
    const unsigned type = memory.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; i < count; ++i) {
      switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: put(values[i], is_known ? type : 0); break;
        case CU_POINTER_ATTRIBUTE_BUFFER_ID: put(values[i], memory.id); break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: put(values[i], is_known ? found->first : 0); break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: put(values[i], memory.bytes); break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: put(values[i], memory.kind == Kind::Managed); break;
        case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: put(values[i], memory.has_synchronous_operations); break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
          put(values[i], is_known ? static_cast<int>(memory.context - machine().contexts.data()) : -2);
          break;
        default: return CUDA_ERROR_INVALID_VALUE;
      }
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream /*stream*/) {
  return in_context([&] {
    CUmemPoolHandle_st& pool = machine().pool;
    if (pool.used + bytes > pool.reserved) {
      if (pool.used + bytes - pool.reserved > free_device_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
      pool.reserved = pool.used + bytes;
      ++machine().counts["pool_growths"];
    }
    pool.used += bytes;
    *address = map_memory(Kind::Pooled, bytes);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return in_context([&] {
    issue(stream_of(stream), [address] { unmap_memory(address); });
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice /*device*/) {
  *pool = &machine().pool;
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return in_driver([&] {
    switch (attribute) {
      case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: put(value, pool->threshold); break;
      case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: put(value, pool->reserved); break;
      case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: put(value, pool->used); break;
      default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return in_driver([&] {
    if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return CUDA_ERROR_INVALID_VALUE;
    pool->threshold = *static_cast<cuuint64_t*>(value);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool /*pool*/, std::size_t bytes_to_keep) {
  return in_driver([&] {
    shrink_pool(bytes_to_keep);
    return CUDA_SUCCESS;
  });
}
