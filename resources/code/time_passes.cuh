// The median pass in nanoseconds, after 150 ms of warming up. Only `steps` is timed.
long time_passes(void (*steps)(), void (*reset)()) {
  using namespace std::chrono;
  std::vector<long> times;
  for (const auto begun = steady_clock::now(); times.size() < 3 || steady_clock::now() - begun < 500ms;) {
    if (reset != nullptr) reset();
    CHECK(cudaDeviceSynchronize());
    const auto start = steady_clock::now();
    steps();
    CHECK(cudaDeviceSynchronize());
    if (start - begun > 150ms) times.push_back(nanoseconds(steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}
