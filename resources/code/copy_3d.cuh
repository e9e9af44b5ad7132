// Each side is its first byte, its pitch, its width and the rows of one plane.
void copy_3d(cudaPitchedPtr to, cudaPitchedPtr from, cudaExtent box, cudaMemcpyKind kind,
             cudaStream_t stream) {
  cudaMemcpy3DParms copy = {};
  copy.dstPtr = to;
  copy.srcPtr = from;
  copy.extent = box;
  copy.kind = kind;
  CHECK(cudaMemcpy3DAsync(&copy, stream));
}
