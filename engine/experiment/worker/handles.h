// CUDA's errors as exceptions, and its streams, events and graphs as owners.
#pragma once

#include <memory>

#include <cuda_runtime.h>

#include "engine/experiment/format/plan.h"
#include "profiling/base/error.h"

namespace copyscope {

/// The machine cannot run a point. `code` is that of the run's diagnostic.
class Refusal : public Error {
 public:
  Refusal(const char* code, const std::string& message) : Error(Failure::RunFailed, message), code_(code) {}
  const char* code() const { return code_; }

 private:
  const char* code_;
};

inline Refusal out_of_memory(const std::string& message) {
  return {"out-of-memory", message};
}

[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view what);

/// `what` completes "CUDA could not …".
inline void check(cudaError_t status, std::string_view what) {
  if (status != cudaSuccess) throw_cuda_error(status, what);
}

struct HandleDeleter {
  void operator()(cudaStream_t stream) const;
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
  void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
};
using Stream = std::unique_ptr<CUstream_st, HandleDeleter>;
using CudaEvent = std::unique_ptr<CUevent_st, HandleDeleter>;
using CudaGraph = std::unique_ptr<CUgraph_st, HandleDeleter>;
using GraphExec = std::unique_ptr<CUgraphExec_st, HandleDeleter>;

/// The default streams are only named, not made.
Stream make_stream(const PlanStream& stream = {});
CudaEvent make_event();

}  // namespace copyscope
