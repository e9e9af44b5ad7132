#pragma once

#include <map>
#include <mutex>

#include "profiling/inject/addresses.h"

namespace copyscope {

/// Knows the buffers of a program's graphs, and chooses whether CUPTI traces their nodes. Any thread may call
/// it.
///
/// Tracing a node takes about a microsecond, which can double the time of a graph of tiny kernels. So graphs
/// are traced as wholes at first, and by nodes as soon as one is small, copies to or from the host, or turns
/// out to have longer kernels. There is no way back: once its nodes were traced, a graph that runs as a whole
/// goes on overwriting their times.
class GraphWatch {
 public:
  /// Call it once the recorder has started, and before any graph is made.
  void start_with_wholes();
  void note_made_graph(const CallInProgress& call);
  void note_launch(const CallInProgress& call);
  Addresses addresses_of(const void* ready_graph);

 private:
  void trace_nodes();

  std::mutex mutex_;
  bool traces_wholes_ = false;
  std::map<const void*, GraphContent> graphs_;
  std::int64_t launches_ = 0;
  std::int64_t launched_nodes_ = 0;
};

}  // namespace copyscope
