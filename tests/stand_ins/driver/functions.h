// The driver functions that the stand-in has and that tests/programs/driver calls.
#pragma once

#include <cuda.h>

// ONE(name, version) is a function with one form. TWO(name, version, suffix) has a second form for per-thread
// streams. The version is the one that introduced the signature.
#define DRIVER_FUNCTIONS(ONE, TWO)        \
  ONE(cuInit, 2000)                       \
  ONE(cuDeviceGetAttribute, 2000)         \
  ONE(cuDeviceTotalMem, 3020)             \
  ONE(cuDevicePrimaryCtxRetain, 7000)     \
  ONE(cuDevicePrimaryCtxReset, 11000)     \
  ONE(cuCtxSetCurrent, 4000)              \
  ONE(cuCtxSynchronize, 2000)             \
  ONE(cuGetProcAddress, 12000)            \
  ONE(cuMemAlloc, 3020)                   \
  ONE(cuMemAllocManaged, 6000)            \
  ONE(cuMemFree, 3020)                    \
  ONE(cuMemAllocHost, 3020)               \
  ONE(cuMemHostAlloc, 2020)               \
  ONE(cuMemFreeHost, 2000)                \
  ONE(cuMemHostRegister, 6050)            \
  ONE(cuMemGetInfo, 3020)                 \
  ONE(cuIpcGetMemHandle, 4010)            \
  ONE(cuPointerSetAttribute, 6000)        \
  ONE(cuDeviceGetDefaultMemPool, 11020)   \
  ONE(cuMemPoolGetAttribute, 11020)       \
  ONE(cuMemPoolSetAttribute, 11020)       \
  ONE(cuStreamCreate, 2000)               \
  ONE(cuEventCreate, 2000)                \
  ONE(cuModuleLoadData, 2000)             \
  ONE(cuModuleGetFunction, 2000)          \
  ONE(cuGraphInstantiateWithFlags, 11040) \
  TWO(cuMemAllocAsync, 11020, _ptsz)      \
  TWO(cuMemFreeAsync, 11020, _ptsz)       \
  TWO(cuMemcpy, 4000, _ptds)              \
  TWO(cuMemcpyAsync, 4000, _ptsz)         \
  TWO(cuMemcpyHtoD, 3020, _ptds)          \
  TWO(cuMemcpyHtoDAsync, 3020, _ptsz)     \
  TWO(cuMemcpyDtoH, 3020, _ptds)          \
  TWO(cuMemcpyDtoHAsync, 3020, _ptsz)     \
  TWO(cuMemsetD8Async, 3020, _ptsz)       \
  TWO(cuLaunchKernel, 4000, _ptsz)        \
  TWO(cuLaunchHostFunc, 10000, _ptsz)     \
  TWO(cuStreamSynchronize, 2000, _ptsz)   \
  TWO(cuStreamWaitEvent, 3020, _ptsz)     \
  TWO(cuStreamWaitValue32, 11070, _ptsz)  \
  TWO(cuEventRecord, 2000, _ptsz)         \
  TWO(cuStreamBeginCapture, 10010, _ptsz) \
  TWO(cuStreamEndCapture, 10000, _ptsz)   \
  TWO(cuGraphLaunch, 10000, _ptsz)

// These take a name after cuda.h has added its version to it, as in cuMemAlloc_v2.
#define DRIVER_SYMBOL(name) #name
#define DRIVER_JOINED(name, suffix) name##suffix

// cuda.h declares the per-thread forms only in place of the others.
#define DRIVER_SKIP(name, version)
#define DRIVER_DECLARE_PER_THREAD(name, version, suffix) \
  extern "C" decltype(name) DRIVER_JOINED(name, suffix);
DRIVER_FUNCTIONS(DRIVER_SKIP, DRIVER_DECLARE_PER_THREAD)
