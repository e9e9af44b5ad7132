#include "profiling/inject/graph_watch.h"

#include <utility>

#include "profiling/base/thread_id.h"
#include "profiling/cupti/program_recorder.h"

namespace copyscope {
namespace {

std::int64_t calling_thread() {
  static thread_local const std::int64_t id = this_thread_id();
  return id;
}

}  // namespace

void GraphWatch::start_with_wholes() {
  const std::scoped_lock lock(mutex_);
  traces_wholes_ = true;
  trace_whole_graphs(true);
}

void GraphWatch::trace_nodes() {
  has_whole_graphs_ = false;
  if (std::exchange(traces_wholes_, false)) trace_whole_graphs(false);
}

void GraphWatch::begin_making() {
  const std::scoped_lock lock(mutex_);
  ++graphs_being_made_;
  if (launch_) trace_nodes();
}

void GraphWatch::end_making(const CallInProgress& call) {
  // We do not see a graph destroyed, and a program may make new ones without end.
  constexpr std::size_t most_graphs = 4096;
  // Tracing fewer nodes than this adds little to a launch.
  constexpr std::int64_t few_nodes = 16;
  const bool is_made = call.handle != nullptr;
  GraphContent content;
  if (is_made && loaded_driver() != nullptr) content = content_of_graph(*loaded_driver(), call.graph);
  const std::scoped_lock lock(mutex_);
  --graphs_being_made_;
  if (!is_made) return;
  if (content.may_transfer || content.nodes < few_nodes) trace_nodes();
  has_whole_graphs_ = traces_wholes_;
  if (graphs_.size() >= most_graphs) graphs_.clear();
  graphs_[call.handle] = {std::move(content)};
}

void GraphWatch::note_work(const CallInProgress& call, bool is_recorded, Nanoseconds now) {
  if (!has_whole_graphs_) return;
  std::unique_lock lock(mutex_);
  // The wait is limited, because the window's launch may itself be waiting for this thread's work.
  constexpr std::chrono::milliseconds patience(50);
  if (launch_ && launching_thread_ != calling_thread())
    launch_returned_.wait_for(lock, patience, [this] { return !launch_; });
  if (std::exchange(last_thread_, calling_thread()) != calling_thread() || graphs_being_made_ > 0)
    last_other_work_ = now;
  if (call.does == CallInProgress::Does::LaunchGraph && traces_wholes_ && !launch_)
    note_launch(call, is_recorded, now);
}

void GraphWatch::note_launch(const CallInProgress& call, bool is_recorded, Nanoseconds now) {
  // Tracing adds at most a tenth to nodes that take longer than this.
  constexpr double long_node = 10 * microsecond;
  const auto found = graphs_.find(call.handle);
  if (found == graphs_.end()) return;
  ++launches_;
  launched_nodes_ += found->second.content.nodes;
  if (mean_time_of_whole_graphs() > long_node * ratio(launched_nodes_, launches_)) return trace_nodes();
  // By the callback of the driver's cuGraphLaunch, CUPTI has already chosen how to trace it.
  if (!call.of_runtime) return;
  // No window opens while nothing is recorded, but one that is open must run to its end.
  GraphSchedule& windows = found->second.windows;
  if (!is_recorded && !windows.is_open()) return;
  const GraphTracing tracing = windows.note_launch(now, last_other_work_);
  if (tracing == GraphTracing::Whole) return;
  if (graphs_being_made_ > 0) return trace_nodes();
  launch_ = {{now, now}, tracing};
  launching_thread_ = calling_thread();
  trace_whole_graphs(false);
  if (tracing == GraphTracing::DiscardedNodes) discard_work_of(call.correlation);
  if (tracing == GraphTracing::Nothing) trace_work(false);
}

std::optional<GraphWatch::WindowLaunch> GraphWatch::note_return(Nanoseconds now) {
  const std::scoped_lock lock(mutex_);
  if (!launch_ || launching_thread_ != calling_thread()) return std::nullopt;
  if (launch_->tracing == GraphTracing::Nothing) trace_work(true);
  if (traces_wholes_) trace_whole_graphs(true);
  launch_->time.end = now;
  launch_returned_.notify_all();
  return std::exchange(launch_, std::nullopt);
}

bool GraphWatch::needs_every_call(Nanoseconds now) {
  if (!has_whole_graphs_) return false;
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(graphs_,
                             [now](const auto& each) { return each.second.windows.needs_every_call(now); });
}

GivenBuffers GraphWatch::buffers_of(const void* ready_graph) {
  const std::scoped_lock lock(mutex_);
  const auto found = graphs_.find(ready_graph);
  return found == graphs_.end() ? GivenBuffers() : found->second.content.buffers;
}

}  // namespace copyscope
