// It need not be pinned.
void unpin(char* data) {
  if (cudaHostUnregister(data) != cudaSuccess) cudaGetLastError();
}
