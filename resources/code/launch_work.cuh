// Stands for your own kernel. It is in assembly, since a compiler could fold the rounds together.
__global__ void multiply_add(unsigned* words, long count, int rounds, unsigned a, unsigned b) {
  const long i = long(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count) return;
  unsigned x = words[i];
#pragma unroll 16
  for (int round = 0; round < rounds; ++round)
    asm volatile("mad.lo.u32 %0, %0, %1, %2;" : "+r"(x) : "r"(a), "r"(b));
  words[i] = x;
}

void launch_work(char* data, long bytes, int rounds, cudaStream_t stream) {
  const long skipped = -reinterpret_cast<long>(data) & 3, count = (bytes - skipped) / 4;
  multiply_add<<<std::max(1L, (count + 255) / 256), 256, 0, stream>>>(
      reinterpret_cast<unsigned*>(data + skipped), count, rounds, 1664525, 1013904223);
  CHECK(cudaGetLastError());
}
