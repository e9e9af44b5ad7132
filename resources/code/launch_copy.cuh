// The first `vectors` of 16 bytes, and then the rest byte by byte.
__global__ void copy_bytes(char* to, const char* from, long vectors, long bytes) {
  const long stride = long(gridDim.x) * blockDim.x, first = long(blockIdx.x) * blockDim.x + threadIdx.x;
  for (long i = first; i < vectors; i += stride)
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  for (long i = 16 * vectors + first; i < bytes; i += stride) to[i] = from[i];
}

void launch_copy(char* to, const char* from, long bytes, cudaStream_t stream) {
  const bool aligned = (reinterpret_cast<long>(to) | reinterpret_cast<long>(from)) % 16 == 0;
  copy_bytes<<<std::max(1L, (bytes / 16 + 255) / 256), 256, 0, stream>>>(to, from, aligned ? bytes / 16 : 0,
                                                                         bytes);
  CHECK(cudaGetLastError());
}
