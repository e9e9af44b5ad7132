#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/cuda/handles.h"
#include "engine/verify/expected_data.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// The buffers and streams that a Plan runs on. They are kept from one point of a sweep to the next where
/// they fit it, as pinning takes far longer than most runs.
class Workspace {
 public:
  /// Throws OutOfMemory, before it allocates, if the machine cannot spare the buffers.
  void prepare(const Plan& plan);
  /// Frees the buffers if they are large, so that the other worker has room for its own.
  void release_if_large();

  std::byte* buffer(std::size_t index) const { return buffers_[index].data(); }
  cudaStream_t stream(std::size_t index) const { return streams_[index].get(); }

  /// Gives every buffer its first contents, which also touches every page.
  void fill(const ExpectedData& expected);
  /// Compares every byte of every buffer. Returns an error for each buffer that is wrong.
  std::vector<Diagnostic> verify(const Plan& plan, const ExpectedData& expected);

 private:
  /// Calls `work(offset, bytes)` for host memory that stands for each part of a buffer in turn.
  void through_host(const Allocation& buffer, const std::function<void(Bytes, std::span<std::byte>)>& work);

  std::vector<Allocation> buffers_;
  std::vector<Stream> streams_;
  std::optional<Allocation> window_;  ///< Pinned, for filling and reading device buffers.
};

}  // namespace copyscope
