#include "profiling/inject/graph_watch.h"

#include <utility>

#include "profiling/cupti/program_recorder.h"

namespace copyscope {

void GraphWatch::start_with_wholes() {
  const std::scoped_lock lock(mutex_);
  traces_wholes_ = true;
  trace_whole_graphs(true);
}

void GraphWatch::trace_nodes() {
  if (std::exchange(traces_wholes_, false)) trace_whole_graphs(false);
}

void GraphWatch::note_made_graph(const CallInProgress& call) {
  constexpr std::size_t most_graphs = 4096;
  constexpr std::int64_t few_nodes = 16;
  GraphContent content =
      loaded_driver() == nullptr ? GraphContent() : content_of_graph(*loaded_driver(), call.graph);
  const std::scoped_lock lock(mutex_);
  if (content.may_transfer || content.nodes < few_nodes) trace_nodes();
  if (graphs_.size() >= most_graphs) graphs_.clear();
  graphs_[call.handle] = std::move(content);
}

void GraphWatch::note_launch(const CallInProgress& call) {
  constexpr double long_node = 10 * microsecond;
  const std::scoped_lock lock(mutex_);
  const auto graph = traces_wholes_ ? graphs_.find(call.handle) : graphs_.end();
  if (graph == graphs_.end()) return;
  ++launches_;
  launched_nodes_ += graph->second.nodes;
  if (mean_time_of_whole_graphs() > long_node * ratio(launched_nodes_, launches_)) trace_nodes();
}

Addresses GraphWatch::addresses_of(const void* ready_graph) {
  const std::scoped_lock lock(mutex_);
  const auto found = graphs_.find(ready_graph);
  return found == graphs_.end() ? Addresses() : found->second.addresses;
}

}  // namespace copyscope
