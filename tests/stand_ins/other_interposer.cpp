// Stands in for another preloaded library, such as one that enforces a quota of GPU memory. It finds the
// driver's function with dlsym, and says on stdout each time that it is called.
#include <cstdio>

#include <cuda.h>
#include <dlfcn.h>

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  std::puts("allocation");
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
  return reinterpret_cast<decltype(&cuMemAlloc)>(function)(address, bytes);
}
