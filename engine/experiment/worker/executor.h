#pragma once

#include <map>

#include "engine/experiment/worker/host_thread.h"
#include "engine/experiment/worker/stream_stager.h"
#include "engine/experiment/worker/workspace.h"

namespace copyscope {

/// When each operation of a pass was issued, for tying a trace's calls to their steps.
struct PassLog {
  Nanoseconds (*clock)() = nullptr;
  /// For each operation, and then the last wait. 0 for one that ran in a graph.
  std::vector<Nanoseconds> starts{};
  std::vector<Nanoseconds> ends{};  ///< Only of the host's own work.
};

/// Issues a Plan's operations. It makes their streams, events, threads and graphs beforehand, outside the
/// timing. Both the plan and the workspace, prepared for it, must outlast this.
class Executor {
 public:
  Executor(const Plan& plan, Workspace& workspace);

  /// One pass: the host's time from the first step until the device is idle after the last. Call
  /// Workspace::reset before each.
  Nanoseconds run_pass(PassLog* log = nullptr);
  std::int64_t passes() const { return passes_; }

  /// The system's id of one of the plan's host threads.
  std::uint32_t thread_id(std::size_t thread) const { return thread_ids_.at(thread); }

 private:
  void issue_range(std::size_t first, std::size_t end, PassLog* log);
  cudaError_t issue(const Op& op, cudaStream_t stream);
  cudaError_t issue_copy(const Op& op, cudaStream_t stream);
  cudaError_t launch_graph(std::size_t index);
  void join_threads();

  const Plan& plan_;
  Workspace& workspace_;
  int device_ = 0;
  std::vector<Stream> streams_;
  std::vector<CudaEvent> events_;
  std::map<std::pair<int, Bytes>, StreamStager> stagers_;  ///< By threads and slot size.
  /// A graph holds addresses, so it is built again if a step has allocated one of its buffers elsewhere.
  struct BuiltGraph {
    GraphExec graph;
    std::vector<std::pair<std::size_t, std::byte*>> transient_buffers;
  };
  std::map<std::int64_t, BuiltGraph> graphs_;
  std::vector<std::uint32_t> thread_ids_;
  std::int64_t passes_ = 0;
  std::vector<std::unique_ptr<HostThread>> threads_;  ///< Last, so that they end first.
};

}  // namespace copyscope
