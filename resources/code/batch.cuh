struct Batch {
  std::vector<void*> targets;
  std::vector<const void*> sources;
  std::vector<size_t> sizes;

  void add(char* to, const char* from, long bytes) {
    targets.push_back(to);
    sources.push_back(from);
    sizes.push_back(bytes);
  }

  void issue(cudaStream_t stream) {
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    size_t first = 0;
#if CUDART_VERSION >= 13000
    CHECK(cudaMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), sizes.size(), &attributes,
                               &first, 1, stream));
#else  // CUDA 12.8 and 12.9
    size_t failed = 0;
    CHECK(cudaMemcpyBatchAsync(targets.data(), const_cast<void**>(sources.data()), sizes.data(), sizes.size(),
                               &attributes, &first, 1, &failed, stream));
#endif
    targets.clear();
    sources.clear();
    sizes.clear();
  }
};
thread_local Batch batch;
