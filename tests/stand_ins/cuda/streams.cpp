#include "tests/stand_ins/cuda/streams.h"

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/ranges.h>

#include "tests/stand_ins/cuda/blocks.h"
#include "tests/stand_ins/cuda/call_log.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
struct CUgraph_st {
  std::vector<std::string> nodes{};
  std::set<std::size_t> leaves{};  ///< The nodes that no other comes after.
};

struct CUstream_st {
  std::string name;
  cudaGraph_t capture = nullptr;
  std::set<std::size_t> last_nodes{};  ///< What the next node that it captures comes after.
};

/// An event holds the state that its stream had when it was recorded.
struct CUevent_st : CUstream_st {};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {
namespace {

constexpr int highest_priority = -5;

CUstream_st legacy_stream{"the legacy stream"};
CUstream_st per_thread_stream{"the thread's stream"};
std::deque<CUstream_st> all_streams;
std::deque<CUevent_st> all_events;
std::deque<CUgraph_st> all_graphs;

bool is_captured(cudaStream_t stream) {
  return stream != nullptr && stream->capture != nullptr;
}

std::string event_name(cudaEvent_t event) {
  return event == nullptr ? "no event" : event->name;
}

}  // namespace

std::string on_stream(cudaStream_t stream) {
  return " on " + (stream == nullptr ? "the null stream" : stream->name);
}

void enqueue(cudaStream_t stream, const std::string& work) {
  if (!is_captured(stream)) return call_log.add(work + on_stream(stream));
  CUgraph_st& graph = *stream->capture;
  const std::size_t node = graph.nodes.size();
  graph.nodes.push_back(
      fmt::format("node {} after [{}]: {}", node, fmt::join(stream->last_nodes, " "), work));
  for (const std::size_t earlier : stream->last_nodes) graph.leaves.erase(earlier);
  graph.leaves.insert(node);
  stream->last_nodes = {node};
}

}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
CUstream_st* const cudaStreamLegacy = &stand_in::legacy_stream;
CUstream_st* const cudaStreamPerThread = &stand_in::per_thread_stream;
// NOLINTEND(readability-identifier-naming)

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  if (lowest != nullptr) *lowest = 0;
  if (highest != nullptr) *highest = stand_in::highest_priority;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  stand_in::all_streams.push_back({stand_in::call_log.new_name(
      fmt::format("{}{}blocking-stream", priority == stand_in::highest_priority ? "urgent-" : "",
                  flags == cudaStreamNonBlocking ? "non-" : ""))});
  *stream = &stand_in::all_streams.back();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  *stream = {"a destroyed stream"};
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = &stand_in::all_events.emplace_back();
  (*event)->name = stand_in::call_log.new_name(flags == cudaEventDisableTiming ? "event" : "timed-event");
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  event->name = "a destroyed event";
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (stand_in::is_captured(stream)) {
    event->capture = stream->capture;
    event->last_nodes = stream->last_nodes;
  } else {
    stand_in::enqueue(stream, "record " + stand_in::event_name(event));
  }
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event) {
  if (stand_in::is_captured(event)) {
    stream->capture = event->capture;
    stream->last_nodes.insert(event->last_nodes.begin(), event->last_nodes.end());
  } else {
    stand_in::enqueue(stream, "wait for " + stand_in::event_name(event));
  }
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  stand_in::call_log.add("query " + stand_in::event_name(event));
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  stand_in::call_log.add("sync " + stand_in::event_name(event));
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  stand_in::call_log.add("sync" + stand_in::on_stream(stream));
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  stand_in::call_log.add("sync the device");
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  // A graph must be built again when a buffer has moved, and here every allocation has a new address.
  if (!stand_in::steps_have_allocated()) stand_in::call_log.add_if_repeated("capture a graph");
  stream->capture = &stand_in::all_graphs.emplace_back();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = stream->capture;
  if (!std::ranges::includes(stream->last_nodes, (*graph)->leaves))
    stand_in::call_log.add_misuse("a capture ends with a branch that is not joined");
  *stream = {stream->name};
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* /*nodes*/, std::size_t* count) {
  *count = graph->nodes.size();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph) {
  *ready = &stand_in::all_graphs.emplace_back(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  graph->nodes = {"a destroyed graph"};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  stand_in::enqueue(stream, graph == nullptr ? "launch no graph" : "launch a graph");
  if (graph == nullptr) return cudaSuccess;
  for (const std::string& node : graph->nodes) stand_in::call_log.add(node);
  return cudaSuccess;
}
