#pragma once

#include <functional>
#include <vector>

#include "engine/experiment/verify/expected_data.h"
#include "engine/experiment/worker/allocation.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// The buffers that a Plan runs on. They are kept from one point of a sweep to the next where they fit it, as
/// pinning takes far longer than most runs.
class Workspace {
 public:
  /// Throws a Refusal, before it allocates, if the machine cannot spare the buffers.
  void prepare(const Plan& plan);
  /// Frees the buffers if they are large, so that the other worker has room for its own.
  void release_if_large();

  Allocation& allocation(std::size_t index) const { return *buffers_[index]; }
  std::byte* buffer(std::size_t index) const { return buffers_[index]->data(); }

  /// Undoes what a pass leaves behind: its allocations, its registrations, and managed pages on the GPU.
  void reset();
  /// Gives buffers their first contents, which also touches every page.
  void fill(const ExpectedData& expected, bool device_too);
  /// Compares every byte of every buffer that is allocated. Returns an error for each that is wrong.
  std::vector<Diagnostic> verify(const Plan& plan, const ExpectedData& expected);

 private:
  /// Calls `work(offset, bytes)` for host memory that stands for each part of a buffer in turn.
  void through_host(const Allocation& buffer, const std::function<void(Bytes, std::span<std::byte>)>& work);
  void bring_managed_pages_home();

  bool can_prefetch_ = true;
  std::vector<std::unique_ptr<Allocation>> buffers_;
  Allocation window_{{"window", Memory::Pinned, 32 * mebibyte}};  ///< For filling and reading device buffers.
};

}  // namespace copyscope
