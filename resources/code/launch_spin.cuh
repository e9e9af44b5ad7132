__global__ void spin(long nanoseconds) {
  long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < nanoseconds);
}

void launch_spin(long nanoseconds, cudaStream_t stream, bool fills = false) {
  int blocks = 1, threads = 1;
  if (fills) CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, spin, 0, 256));
  spin<<<blocks, threads, 0, stream>>>(nanoseconds);
  CHECK(cudaGetLastError());
}
