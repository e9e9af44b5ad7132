#include "engine/cuda/handles.h"

#include <cstdlib>

#include <fmt/core.h>

namespace copyscope {

void throw_cuda_error(cudaError_t status, std::string_view what) {
  const std::string message =
      fmt::format("CUDA could not {}: {} ({}).", what, cudaGetErrorString(status), cudaGetErrorName(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw run_failed(message);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

Allocation::Allocation(Memory memory, Bytes size) : data_(nullptr, {memory}), size_(size) {
  void* data = nullptr;
  switch (memory) {
    case Memory::Pageable:
      data = std::malloc(size);
      if (data == nullptr)
        throw OutOfMemory(fmt::format("The host has no {} of memory left.", format_size(size)));
      break;
    case Memory::Pinned:
      check(cudaMallocHost(&data, size), fmt::format("pin {} of host memory", format_size(size)));
      break;
    case Memory::Device:
      check(cudaMalloc(&data, size), fmt::format("allocate {} on the device", format_size(size)));
      break;
  }
  data_.reset(static_cast<std::byte*>(data));
}

void Allocation::Deleter::operator()(std::byte* data) const {
  switch (memory) {
    case Memory::Pageable: std::free(data); break;
    case Memory::Pinned: cudaFreeHost(data); break;
    case Memory::Device: cudaFree(data); break;
  }
}

}  // namespace copyscope
