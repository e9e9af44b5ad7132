#include "profiling/cupti/call_readers.h"

#include <algorithm>
#include <bit>
#include <map>

#include <cupti.h>

#include "profiling/trace/event.h"

namespace copyscope {
namespace {

using From = CallInProgress::From;

const void* address(CUdeviceptr pointer) {
  return std::bit_cast<const void*>(pointer);
}

From origin_of(cudaMemcpyKind kind) {
  return kind == cudaMemcpyHostToDevice ? From::Host
         : kind == cudaMemcpyDefault    ? From::Either
                                        : From::Device;
}

void set_copy(CallInProgress& call, const void* target, const void* source, std::size_t bytes, From from) {
  call.target = target;
  call.source = source;
  call.bytes = static_cast<Bytes>(bytes);
  call.from = from;
}

void set_shape(CallInProgress& call, std::size_t width, std::size_t height, std::size_t depth,
               std::size_t source_pitch, std::size_t target_pitch) {
  call.shape = {static_cast<Bytes>(width), static_cast<Bytes>(height), static_cast<Bytes>(depth),
                static_cast<Bytes>(source_pitch), static_cast<Bytes>(target_pitch)};
}

template <class Copy>
void set_driver_shape(CallInProgress& call, const Copy* copy, std::size_t depth) {
  const auto side = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? host : type == CU_MEMORYTYPE_ARRAY ? nullptr : address(device);
  };
  set_copy(call, side(copy->dstMemoryType, copy->dstHost, copy->dstDevice),
           side(copy->srcMemoryType, copy->srcHost, copy->srcDevice), 0, From::Device);
  set_shape(call, copy->WidthInBytes, copy->Height, depth, copy->srcPitch, copy->dstPitch);
}

template <class Parameters, void (*Read)(const Parameters&, CallInProgress&)>
void read_as(const void* parameters, CallInProgress& call) {
  Read(*static_cast<const Parameters*>(parameters), call);
}

void read_copy(const cudaMemcpy_v3020_params& given, CallInProgress& call) {
  set_copy(call, given.dst, given.src, given.count, origin_of(given.kind));
}
void read_peer(const cudaMemcpyPeer_v4000_params& given, CallInProgress& call) {
  set_copy(call, given.dst, given.src, given.count, From::Device);
}
void read_set(const cudaMemset_v3020_params& given, CallInProgress& call) {
  set_copy(call, given.devPtr, nullptr, given.count, From::Device);
}
void read_free(const cudaFree_v3020_params& given, CallInProgress& call) {
  call.target = given.devPtr;
}

/// The symbol's address on the host stands for its place on the device.
void read_symbol(const cudaMemcpyToSymbol_v3020_params& given, CallInProgress& call) {
  set_copy(call, static_cast<const char*>(given.symbol) + given.offset, given.src, given.count,
           origin_of(given.kind));
}

void read_2d(const cudaMemcpy2D_v3020_params& given, CallInProgress& call) {
  set_copy(call, given.dst, given.src, 0, origin_of(given.kind));
  set_shape(call, given.width, given.height, 1, given.spitch, given.dpitch);
}

void read_3d(const cudaMemcpy3D_v3020_params& given, CallInProgress& call) {
  if (given.p == nullptr) return;
  set_copy(call, given.p->dstPtr.ptr, given.p->srcPtr.ptr, 0, From::Device);
  // With an array on either side, the width is in its elements, whose size is not given.
  if (given.p->srcArray == nullptr && given.p->dstArray == nullptr)
    set_shape(call, given.p->extent.width, given.p->extent.height, given.p->extent.depth,
              given.p->srcPtr.pitch, given.p->dstPtr.pitch);
}

void read_driver_up(const cuMemcpyHtoD_v2_params& given, CallInProgress& call) {
  set_copy(call, address(given.dstDevice), given.srcHost, given.ByteCount, From::Host);
}
void read_driver_down(const cuMemcpyDtoH_v2_params& given, CallInProgress& call) {
  set_copy(call, given.dstHost, address(given.srcDevice), given.ByteCount, From::Device);
}
void read_driver_across(const cuMemcpyDtoD_v2_params& given, CallInProgress& call) {
  set_copy(call, address(given.dstDevice), address(given.srcDevice), given.ByteCount, From::Device);
}
void read_driver_any(const cuMemcpy_params& given, CallInProgress& call) {
  set_copy(call, address(given.dst), address(given.src), given.ByteCount, From::Either);
}
void read_driver_set(const cuMemsetD8_v2_params& given, CallInProgress& call) {
  set_copy(call, address(given.dstDevice), nullptr, given.N, From::Device);
}
void read_driver_free(const cuMemFree_v2_params& given, CallInProgress& call) {
  call.target = address(given.dptr);
}

void read_driver_2d(const cuMemcpy2D_v2_params& given, CallInProgress& call) {
  if (given.pCopy != nullptr) set_driver_shape(call, given.pCopy, 1);
}

void read_driver_3d(const cuMemcpy3D_v2_params& given, CallInProgress& call) {
  if (given.pCopy != nullptr) set_driver_shape(call, given.pCopy, given.pCopy->Depth);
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
      {"cudaMemcpyToSymbol", read_as<cudaMemcpyToSymbol_v3020_params, read_symbol>},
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
      {"cuMemsetD8_v2", read_as<cuMemsetD8_v2_params, read_driver_set>},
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
  return {does, does == Does::Other ? nullptr : reader_of(name), traits};
}

}  // namespace copyscope
