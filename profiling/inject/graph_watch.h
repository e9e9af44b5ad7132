#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "profiling/inject/addresses.h"
#include "profiling/inject/sampling.h"

namespace copyscope {

/// Knows the buffers of a program's graphs, and chooses whether CUPTI traces their nodes. Any thread may call
/// it.
///
/// Tracing a node takes about a microsecond, which can double the time of a graph of tiny kernels. So graphs
/// are traced as wholes, with their nodes only in the windows of a GraphSchedule. All are traced by nodes for
/// good as soon as one is small, copies to or from the host, or turns out to have longer kernels.
class GraphWatch {
 public:
  /// A launch that was not traced as a whole, because of a window.
  struct WindowLaunch {
    Interval time{};
    GraphTracing tracing = GraphTracing::Nodes;
  };

  /// Call it once the recorder has started, and before any graph is made.
  void start_with_wholes();
  /// Call these before and after a graph is instantiated, even if that fails. A window's launch switches the
  /// tracing of wholes off, and CUPTI crashes if a graph that was made meanwhile is launched as a whole. So
  /// if the two overlap, all graphs are traced by nodes for good.
  void begin_making();
  void end_making(const CallInProgress& call);
  /// Call this before every call that issues work. During a window's launch it holds other threads back.
  void note_work(const CallInProgress& call, bool is_recorded, Nanoseconds now);
  /// Call this after every launch of a graph by the runtime.
  std::optional<WindowLaunch> note_return(Nanoseconds now);
  bool needs_every_call(Nanoseconds now);
  GivenBuffers buffers_of(const void* ready_graph);

 private:
  struct Graph {
    GraphContent content{};
    GraphSchedule windows{};
  };

  void trace_nodes();
  void note_launch(const CallInProgress& call, bool is_recorded, Nanoseconds now);

  std::mutex mutex_;
  std::condition_variable launch_returned_;
  std::atomic<bool> has_whole_graphs_ = false;
  bool traces_wholes_ = false;
  std::map<const void*, Graph> graphs_;
  int graphs_being_made_ = 0;
  std::int64_t launches_ = 0;
  std::int64_t launched_nodes_ = 0;
  std::int64_t last_thread_ = 0;        ///< The thread that issued work last.
  Nanoseconds last_other_work_ = 0;     ///< When the work last passed from one thread to another.
  std::optional<WindowLaunch> launch_;  ///< The window's launch that is under way.
  std::int64_t launching_thread_ = 0;
};

}  // namespace copyscope
