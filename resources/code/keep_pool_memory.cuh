// By default the pool gives its memory back at every sync.
void keep_pool_memory() {
  cudaMemPool_t pool;
  unsigned long long all = ~0ULL;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
}
