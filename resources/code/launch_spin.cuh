__global__ void spin(long nanoseconds) {
  long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < nanoseconds);
}

void launch_spin(long nanoseconds, cudaStream_t stream, bool fills = false) {
  static const int blocks_that_fill = [] {
    int blocks = 1, threads = 0;
    CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, spin, 0, 256));
    return blocks;
  }();
  spin<<<fills ? blocks_that_fill : 1, fills ? 256 : 1, 0, stream>>>(nanoseconds);
  CHECK(cudaGetLastError());
}
