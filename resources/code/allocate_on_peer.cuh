char* allocate_on_peer(long bytes) {
  // Without peer access CUDA copies through the host.
  if (cudaDeviceEnablePeerAccess(1, 0) != cudaSuccess) cudaGetLastError();
  char* data = nullptr;
  CHECK(cudaSetDevice(1));
  CHECK(cudaMalloc(&data, bytes));
  CHECK(cudaSetDevice(0));
  return data;
}
