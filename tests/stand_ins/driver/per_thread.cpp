// The forms of the stream functions in which the null stream is the calling thread's own.
#include "tests/stand_ins/driver/machine.h"

using stand_in::or_per_thread;

CUresult cuMemAllocAsync_ptsz(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  return cuMemAllocAsync(address, bytes, or_per_thread(stream));
}

CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream) {
  return cuMemFreeAsync(address, or_per_thread(stream));
}

CUresult cuMemcpyAsync_ptsz(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return cuMemcpyAsync(target, source, bytes, or_per_thread(stream));
}

CUresult cuMemcpyHtoDAsync_v2_ptsz(CUdeviceptr target, const void* source, std::size_t bytes,
                                   CUstream stream) {
  return cuMemcpyHtoDAsync(target, source, bytes, or_per_thread(stream));
}

CUresult cuMemcpyDtoHAsync_v2_ptsz(void* target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return cuMemcpyDtoHAsync(target, source, bytes, or_per_thread(stream));
}

CUresult cuMemsetD8Async_ptsz(CUdeviceptr target, unsigned char value, std::size_t bytes, CUstream stream) {
  return cuMemsetD8Async(target, value, bytes, or_per_thread(stream));
}

CUresult cuLaunchKernel_ptsz(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                             unsigned threads_x, unsigned threads_y, unsigned threads_z,
                             unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {
  return cuLaunchKernel(function, blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z, shared_bytes,
                        or_per_thread(stream), arguments, extra);
}

CUresult cuLaunchHostFunc_ptsz(CUstream stream, CUhostFn function, void* data) {
  return cuLaunchHostFunc(or_per_thread(stream), function, data);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream) {
  return cuStreamSynchronize(or_per_thread(stream));
}

CUresult cuStreamWaitEvent_ptsz(CUstream stream, CUevent event, unsigned flags) {
  return cuStreamWaitEvent(or_per_thread(stream), event, flags);
}

CUresult cuStreamWaitValue32_v2_ptsz(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return cuStreamWaitValue32(or_per_thread(stream), address, value, flags);
}

CUresult cuEventRecord_ptsz(CUevent event, CUstream stream) {
  return cuEventRecord(event, or_per_thread(stream));
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode) {
  return cuStreamBeginCapture(or_per_thread(stream), mode);
}

CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph* graph) {
  return cuStreamEndCapture(or_per_thread(stream), graph);
}

CUresult cuGraphLaunch_ptsz(CUgraphExec runnable, CUstream stream) {
  return cuGraphLaunch(runnable, or_per_thread(stream));
}
