// CUDA's errors as exceptions, and its resources as owners.
#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include "engine/experiment/plan.h"
#include "profiling/base/error.h"

namespace copyscope {

/// The machine cannot spare the memory that a point needs.
class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(const std::string& message) : Error(Failure::RunFailed, message) {}
};

[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view what);

/// `what` completes "CUDA could not …".
inline void check(cudaError_t status, std::string_view what) {
  if (status != cudaSuccess) throw_cuda_error(status, what);
}

struct StreamDeleter {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
};
using Stream = std::unique_ptr<CUstream_st, StreamDeleter>;

Stream make_stream();

/// One block of memory of any kind.
class Allocation {
 public:
  /// Throws OutOfMemory.
  Allocation(Memory memory, Bytes size);

  std::byte* data() const { return data_.get(); }
  Memory memory() const { return data_.get_deleter().memory; }
  Bytes size() const { return size_; }

 private:
  struct Deleter {
    Memory memory;
    void operator()(std::byte* data) const;
  };

  std::unique_ptr<std::byte, Deleter> data_;
  Bytes size_;
};

}  // namespace copyscope
