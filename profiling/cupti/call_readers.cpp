#include "profiling/cupti/call_readers.h"

#include <algorithm>
#include <bit>
#include <map>

#include <cupti.h>

#include "profiling/trace/event.h"

namespace copyscope {
namespace {

const void* address(CUdeviceptr pointer) {
  return std::bit_cast<const void*>(pointer);
}

void set_copy(CallInProgress& call, const void* target, const void* source, std::size_t bytes) {
  call.target = target;
  call.source = source;
  call.bytes = static_cast<Bytes>(bytes);
}

void set_shape(CallInProgress& call, std::size_t width, std::size_t height, std::size_t depth,
               std::size_t source_pitch, std::size_t target_pitch, std::size_t source_rows = 0,
               std::size_t target_rows = 0) {
  call.shape = {static_cast<Bytes>(width),        static_cast<Bytes>(height),
                static_cast<Bytes>(depth),        static_cast<Bytes>(source_pitch),
                static_cast<Bytes>(target_pitch), static_cast<Bytes>(source_rows),
                static_cast<Bytes>(target_rows)};
}

/// The sides of a 2D or 3D copy start some bytes, rows and slices into their memory.
template <class Copy>
void set_driver_shape(CallInProgress& call, const Copy& copy, std::size_t depth, std::size_t source_rows,
                      std::size_t target_rows) {
  const auto side = [](CUmemorytype type, const void* host, CUdeviceptr device, std::size_t offset) {
    if (type == CU_MEMORYTYPE_ARRAY) return address(0);
    return address((type == CU_MEMORYTYPE_HOST ? std::bit_cast<CUdeviceptr>(host) : device) + offset);
  };
  set_copy(
      call,
      side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, target_rows * copy.dstPitch + copy.dstXInBytes),
      side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, source_rows * copy.srcPitch + copy.srcXInBytes),
      0);
  set_shape(call, copy.WidthInBytes, copy.Height, depth, copy.srcPitch, copy.dstPitch);
}

template <class Parameters, void (*Read)(const Parameters&, CallInProgress&)>
void read_as(const void* parameters, CallInProgress& call) {
  Read(*static_cast<const Parameters*>(parameters), call);
}

void read_copy(const cudaMemcpy_v3020_params& given, CallInProgress& call) {
  set_copy(call, given.dst, given.src, given.count);
}
void read_peer(const cudaMemcpyPeer_v4000_params& given, CallInProgress& call) {
  set_copy(call, given.dst, given.src, given.count);
}
void read_set(const cudaMemset_v3020_params& given, CallInProgress& call) {
  set_copy(call, given.devPtr, nullptr, given.count);
}
void read_free(const cudaFree_v3020_params& given, CallInProgress& call) {
  call.target = given.devPtr;
}

void read_2d(const cudaMemcpy2D_v3020_params& given, CallInProgress& call) {
  set_copy(call, given.dst, given.src, 0);
  set_shape(call, given.width, given.height, 1, given.spitch, given.dpitch);
}

void read_3d(const cudaMemcpy3D_v3020_params& given, CallInProgress& call) {
  if (given.p == nullptr) return;
  const auto side = [](const cudaPitchedPtr& memory, const cudaPos& at) {
    if (memory.ptr == nullptr) return address(0);
    return address(std::bit_cast<CUdeviceptr>(memory.ptr) + (at.z * memory.ysize + at.y) * memory.pitch +
                   at.x);
  };
  set_copy(call, side(given.p->dstPtr, given.p->dstPos), side(given.p->srcPtr, given.p->srcPos), 0);
  // With an array on either side, the width is in its elements, whose size is not given.
  if (given.p->srcArray == nullptr && given.p->dstArray == nullptr)
    set_shape(call, given.p->extent.width, given.p->extent.height, given.p->extent.depth,
              given.p->srcPtr.pitch, given.p->dstPtr.pitch, given.p->srcPtr.ysize, given.p->dstPtr.ysize);
}

void read_driver_up(const cuMemcpyHtoD_v2_params& given, CallInProgress& call) {
  set_copy(call, address(given.dstDevice), given.srcHost, given.ByteCount);
}
void read_driver_down(const cuMemcpyDtoH_v2_params& given, CallInProgress& call) {
  set_copy(call, given.dstHost, address(given.srcDevice), given.ByteCount);
}
void read_driver_across(const cuMemcpyDtoD_v2_params& given, CallInProgress& call) {
  set_copy(call, address(given.dstDevice), address(given.srcDevice), given.ByteCount);
}
void read_driver_any(const cuMemcpy_params& given, CallInProgress& call) {
  set_copy(call, address(given.dst), address(given.src), given.ByteCount);
}
void read_driver_set(const cuMemsetD8_v2_params& given, CallInProgress& call) {
  set_copy(call, address(given.dstDevice), nullptr, given.N);
}
void read_driver_free(const cuMemFree_v2_params& given, CallInProgress& call) {
  call.target = address(given.dptr);
}

void read_driver_2d(const cuMemcpy2D_v2_params& given, CallInProgress& call) {
  if (given.pCopy != nullptr) set_driver_shape(call, *given.pCopy, 1, given.pCopy->srcY, given.pCopy->dstY);
}

void read_driver_3d(const cuMemcpy3D_v2_params& given, CallInProgress& call) {
  const CUDA_MEMCPY3D* copy = given.pCopy;
  if (copy == nullptr) return;
  set_driver_shape(call, *copy, copy->Depth, copy->srcZ * copy->srcHeight + copy->srcY,
                   copy->dstZ * copy->dstHeight + copy->dstY);
  set_shape(call, copy->WidthInBytes, copy->Height, copy->Depth, copy->srcPitch, copy->dstPitch,
            copy->srcHeight, copy->dstHeight);
}

/// How the parameters of every version of cuMemcpyBatchAsync begin. CUDA 12.4's headers lack them.
struct BatchParameters {
  const void* const* targets;
  const void* const* sources;
  const std::size_t* sizes;
  std::size_t count;
};

void read_batch(const BatchParameters& given, CallInProgress& call) {
  if (given.targets == nullptr || given.sources == nullptr || given.sizes == nullptr) return;
  call.batch_sizes = {given.sizes, given.count};
  call.batch_targets = {given.targets, given.count};
  call.batch_sources = {given.sources, given.count};
}

void read_graph_launch(const cuGraphLaunch_params& given, CallInProgress& call) {
  call.handle = given.hGraph;
}

/// Every call that makes a graph ready to launch takes these two first.
void read_made_graph(const cuGraphInstantiateWithFlags_params& given, CallInProgress& call) {
  call.handle = *given.phGraphExec;
  call.graph = given.hGraph;
}

template <class Launch>
void read_launch(const Launch& given, CallInProgress& call) {
  call.handle = given.f;
  call.arguments = given.kernelParams;
}

/// Every call that begins or ends a capture takes its stream first.
void read_capture(const cuStreamEndCapture_params& given, CallInProgress& call) {
  call.handle = given.hStream;
}

/// An asynchronous call's parameters start as its blocking twin's do.
ArgumentReader reader_of(std::string_view full_name) {
  std::string name = plain_call_name(full_name);
  if (name.ends_with("Async")) name.resize(name.size() - std::string_view("Async").size());
  // The driver's first versions of these had 32-bit sizes.
  if (full_name.find("_v2") != std::string_view::npos && !name.starts_with("cuda")) name += "_v2";
  const std::map<std::string_view, ArgumentReader> readers{
      {"cudaMemcpy", read_as<cudaMemcpy_v3020_params, read_copy>},
      {"cudaMemcpyPeer", read_as<cudaMemcpyPeer_v4000_params, read_peer>},
      {"cudaMemcpy2D", read_as<cudaMemcpy2D_v3020_params, read_2d>},
      {"cudaMemcpy3D", read_as<cudaMemcpy3D_v3020_params, read_3d>},
      {"cudaMemset", read_as<cudaMemset_v3020_params, read_set>},
      {"cudaFree", read_as<cudaFree_v3020_params, read_free>},
      {"cuMemcpy", read_as<cuMemcpy_params, read_driver_any>},
      {"cuMemcpyHtoD_v2", read_as<cuMemcpyHtoD_v2_params, read_driver_up>},
      {"cuMemcpyDtoH_v2", read_as<cuMemcpyDtoH_v2_params, read_driver_down>},
      {"cuMemcpyDtoD_v2", read_as<cuMemcpyDtoD_v2_params, read_driver_across>},
      {"cuMemcpy2D_v2", read_as<cuMemcpy2D_v2_params, read_driver_2d>},
      {"cuMemcpy2DUnaligned_v2", read_as<cuMemcpy2D_v2_params, read_driver_2d>},
      {"cuMemcpy3D_v2", read_as<cuMemcpy3D_v2_params, read_driver_3d>},
      {"cuMemcpyBatch", read_as<BatchParameters, read_batch>},
      {"cuMemcpyBatch_v2", read_as<BatchParameters, read_batch>},
      {"cudaGraphLaunch", read_as<cuGraphLaunch_params, read_graph_launch>},
      {"cuGraphLaunch", read_as<cuGraphLaunch_params, read_graph_launch>},
      {"cuMemsetD8_v2", read_as<cuMemsetD8_v2_params, read_driver_set>},
      {"cuLaunchKernel", read_as<cuLaunchKernel_params, read_launch>},
      {"cuLaunchKernelEx", read_as<cuLaunchKernelEx_params, read_launch>},
      {"cuLaunchCooperativeKernel", read_as<cuLaunchCooperativeKernel_params, read_launch>},
      {"cuMemFree_v2", read_as<cuMemFree_v2_params, read_driver_free>}};
  const auto found = readers.find(name);
  return found == readers.end() ? nullptr : found->second;
}

}  // namespace

CallType call_type(std::string_view name) {
  using Does = CallInProgress::Does;
  const CallTraits traits = traits_of(name);
  Does does = Does::Other;
  if (traits.copies()) does = Does::Copy;
  if (traits.syncs()) does = Does::Wait;
  if (traits.kind == CallKind::Set) does = Does::Set;
  if (traits.kind == CallKind::Free) does = Does::Free;
  if (traits.kind == CallKind::Allocate) does = Does::Allocate;
  if (traits.kind == CallKind::Launch) does = Does::Launch;
  if (traits.kind == CallKind::GraphLaunch) does = Does::LaunchGraph;
  if (name.starts_with("cuGraphInstantiate"))
    return {Does::MakeGraph, read_as<cuGraphInstantiateWithFlags_params, read_made_graph>, traits};
  if (traits.begins_capture || traits.ends_capture)
    return {traits.begins_capture ? Does::BeginCapture : Does::EndCapture,
            read_as<cuStreamEndCapture_params, read_capture>, traits};
  return {does, does == Does::Other ? nullptr : reader_of(name), traits};
}

}  // namespace copyscope
