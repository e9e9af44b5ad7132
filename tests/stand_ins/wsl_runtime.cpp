// Linked into a worker, this makes a real GPU answer as one under WSL2 does: it has no concurrent access to
// managed memory, and so refuses to prefetch.
#include <cuda_runtime.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's --wrap gives these
// names.
extern "C" {

cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);

cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrConcurrentManagedAccess) *value = 0;
  return status;
}

cudaError_t __wrap_cudaMemPrefetchAsync() {
  return cudaErrorInvalidDevice;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
