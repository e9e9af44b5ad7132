// Copies and fills. Each returns as early as CUDA's documentation allows, but for one case: an asynchronous
// copy of pageable memory waits for its stream, as large ones do on real GPUs.
#include <cstring>

#include "tests/stand_ins/driver/machine.h"

using namespace stand_in;

namespace {

bool is_pageable(CUdeviceptr address) {
  return memory_at(address) == machine().memory.end();
}

bool is_on_device(CUdeviceptr address) {
  return !is_pageable(address) && !memory_at(address)->second.is_on_host();
}

bool runs_past_its_buffer(CUdeviceptr address, std::size_t bytes) {
  return !is_pageable(address) && memory_at(address) != memory_at(address + bytes - 1);
}

CUresult transfer(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream handle, bool is_async) {
  return in_context([&] {
    if (target == 0 || source == 0 || runs_past_its_buffer(target, bytes) ||
        runs_past_its_buffer(source, bytes))
      return CUDA_ERROR_INVALID_VALUE;
    CUstream stream = stream_of(handle);
    const auto move = [=] { std::memcpy(bytes_at(target), bytes_at(source), bytes); };
    if (is_pageable(source) || is_pageable(target)) machine().counts["pageable_bytes"] += bytes;
    if (stream->capture) {
      issue(stream, move);
    } else if (is_pageable(source) && is_on_device(target)) {
      if (!is_async || setting("STAND_IN_NEVER_WAITS") == 0) wait_for(issue(stream, {}));
      // The source has been read when the call returns, but the bytes arrive later.
      issue(stream, [target, read = std::vector(bytes_at(source), bytes_at(source) + bytes)] {
        std::memcpy(bytes_at(target), read.data(), read.size());
      });
    } else {
      const std::shared_ptr<Work> work = issue(stream, move);
      const bool stays_on_device = is_on_device(source) && is_on_device(target);
      if (is_pageable(source) || is_pageable(target) || (!is_async && !stays_on_device)) wait_for(work);
    }
    return CUDA_SUCCESS;
  });
}

CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, std::size_t bytes) {
  return transfer(target, source, bytes, CU_STREAM_LEGACY, false);
}

CUresult cuMemcpy_ptds(CUdeviceptr target, CUdeviceptr source, std::size_t bytes) {
  return transfer(target, source, bytes, CU_STREAM_PER_THREAD, false);
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return transfer(target, source, bytes, stream, true);
}

CUresult cuMemcpyHtoD(CUdeviceptr target, const void* source, std::size_t bytes) {
  return cuMemcpy(target, address_of(source), bytes);
}

CUresult cuMemcpyHtoD_v2_ptds(CUdeviceptr target, const void* source, std::size_t bytes) {
  return cuMemcpy_ptds(target, address_of(source), bytes);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, std::size_t bytes, CUstream stream) {
  return cuMemcpyAsync(target, address_of(source), bytes, stream);
}

CUresult cuMemcpyDtoH(void* target, CUdeviceptr source, std::size_t bytes) {
  return cuMemcpy(address_of(target), source, bytes);
}

CUresult cuMemcpyDtoH_v2_ptds(void* target, CUdeviceptr source, std::size_t bytes) {
  return cuMemcpy_ptds(address_of(target), source, bytes);
}

CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return cuMemcpyAsync(address_of(target), source, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    if (is_pageable(target) || runs_past_its_buffer(target, bytes)) return CUDA_ERROR_INVALID_VALUE;
    issue(stream_of(stream), [=] { std::memset(bytes_at(target), value, bytes); });
    return CUDA_SUCCESS;
  });
}
