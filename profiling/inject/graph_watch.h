#pragma once

#include <mutex>

#include "profiling/inject/addresses.h"
#include "profiling/inject/sampling.h"

namespace copyscope {

/// Knows the buffers of a program's graphs, and chooses whether CUPTI traces their nodes. Any thread may call
/// it.
///
/// A graph can be traced as a whole only if CUPTI was told so while it was instantiated, and CUPTI can be
/// told only outside the driver's calls for graphs. So nodes are traced for good once a second thread or the
/// driver's API is used for graphs, or a graph is changed. So they are once a graph copies to or from the
/// host, as those copies would be missing from the totals.
class GraphWatch {
 public:
  explicit GraphWatch(bool wants_all_nodes) : traces_all_nodes_(wants_all_nodes) {}

  /// Takes every call that makes, changes or launches a graph. Gives the window of traced nodes that closes
  /// before it, if one does.
  std::optional<Interval> note(const CallInProgress& call, Nanoseconds now);
  Addresses addresses_of(const void* ready_graph);

 private:
  void note_made_graph(const CallInProgress& call);

  std::mutex mutex_;
  bool traces_all_nodes_;
  bool traces_wholes_ = false;
  pid_t thread_ = 0;  ///< The first that used a graph.
  GraphSchedule schedule_;
  std::map<const void*, Addresses> addresses_;
};

}  // namespace copyscope
