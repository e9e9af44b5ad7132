#include "profiling/inject/graph_watch.h"

#include <utility>

#include "profiling/base/thread_id.h"
#include "profiling/cupti/program_recorder.h"

namespace copyscope {

std::optional<Interval> GraphWatch::note(const CallInProgress& call, Nanoseconds now) {
  using Does = CallInProgress::Does;
  static thread_local const pid_t own_thread = this_thread_id();
  const std::scoped_lock lock(mutex_);
  if (thread_ == 0) thread_ = own_thread;
  if (!call.of_runtime || thread_ != own_thread || call.does == Does::ChangeGraph) traces_all_nodes_ = true;
  if (call.graph != nullptr) note_made_graph(call);
  std::optional<Interval> closed;
  if (call.does == Does::LaunchGraph && !traces_all_nodes_)
    closed = schedule_.note_launch(call.handle, graphs_are_dense(), now);
  const bool is_being_made = call.does == Does::MakeGraph && !call.has_returned;
  const bool wholes = !traces_all_nodes_ && (is_being_made || schedule_.traces_wholes());
  if (std::exchange(traces_wholes_, wholes) != wholes) trace_whole_graphs(wholes);
  return closed;
}

void GraphWatch::note_made_graph(const CallInProgress& call) {
  constexpr std::size_t most_graphs = 4096;
  const DriverFunctions* driver = loaded_driver();
  if (driver == nullptr || graph_may_transfer(*driver, call.graph)) traces_all_nodes_ = true;
  if (addresses_.size() >= most_graphs) addresses_.clear();
  if (driver != nullptr) addresses_[call.handle] = addresses_in_graph(*driver, call.graph);
}

Addresses GraphWatch::addresses_of(const void* ready_graph) {
  const std::scoped_lock lock(mutex_);
  const auto found = addresses_.find(ready_graph);
  return found == addresses_.end() ? Addresses() : found->second;
}

}  // namespace copyscope
