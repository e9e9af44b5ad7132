#include <map>

// Captures what `work` issues on its `count` branches, once for each `key`, and launches that unless
// it is empty.
template <class Work>
void launch_graph(const std::vector<long>& key, int count, cudaStream_t stream, Work work) {
  static std::map<std::vector<long>, cudaGraphExec_t> built;
  const auto [entry, is_new] = built.try_emplace(key, nullptr);
  cudaGraphExec_t& ready = entry->second;
  if (is_new) {
    std::vector<cudaStream_t> branches(count);
    cudaEvent_t event;
    cudaGraph_t graph;
    for (cudaStream_t& each : branches) CHECK(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    const auto order = [&](int first, int then) {
      CHECK(cudaEventRecord(event, branches[first]));
      CHECK(cudaStreamWaitEvent(branches[then], event));
    };
    CHECK(cudaStreamBeginCapture(branches[0], cudaStreamCaptureModeRelaxed));
    for (int i = 1; i < count; ++i) order(0, i);
    work(branches);
    for (int i = 1; i < count; ++i) order(i, 0);
    CHECK(cudaStreamEndCapture(branches[0], &graph));
    size_t nodes = 0;
    CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
    if (nodes > 0) CHECK(cudaGraphInstantiate(&ready, graph));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaEventDestroy(event));
    for (cudaStream_t each : branches) CHECK(cudaStreamDestroy(each));
  }
  if (ready != nullptr) CHECK(cudaGraphLaunch(ready, stream));
}
