// The driver functions that this library exports, and the handler that each one calls.
#include <array>
#include <string_view>
#include <tuple>

#include "engine/boost/capture.h"
#include "engine/boost/copies.h"
#include "engine/boost/lookup.h"
#include "engine/boost/pools.h"
#include "engine/boost/process.h"
#include "engine/boost/reuse.h"
#include "engine/boost/shortage.h"
#include "engine/boost/trial.h"

// A row has the exported symbol; the name, version and suffix of its type in cudaTypedefs.h; the number of
// its parameters; and the handler, which gets the original function and then the arguments.
#define COPYSCOPE_HOOKS(X)                                                                              \
  X(cuGetProcAddress, cuGetProcAddress, 11030, , 4, get_proc_address)                                   \
  X(cuGetProcAddress_v2, cuGetProcAddress, 12000, , 5, get_proc_address)                                \
  X(cuMemcpyHtoD_v2, cuMemcpyHtoD, 3020, , 3, upload)                                                   \
  X(cuMemcpyHtoD_v2_ptds, cuMemcpyHtoD, 7000, _ptds, 3, upload)                                         \
  X(cuMemcpyHtoDAsync_v2, cuMemcpyHtoDAsync, 3020, , 4, upload)                                         \
  X(cuMemcpyHtoDAsync_v2_ptsz, cuMemcpyHtoDAsync, 7000, _ptsz, 4, upload)                               \
  X(cuMemcpyDtoH_v2, cuMemcpyDtoH, 3020, , 3, download)                                                 \
  X(cuMemcpyDtoH_v2_ptds, cuMemcpyDtoH, 7000, _ptds, 3, download)                                       \
  X(cuMemcpyDtoHAsync_v2, cuMemcpyDtoHAsync, 3020, , 4, download)                                       \
  X(cuMemcpyDtoHAsync_v2_ptsz, cuMemcpyDtoHAsync, 7000, _ptsz, 4, download)                             \
  X(cuMemcpy, cuMemcpy, 4000, , 3, copy_either_way)                                                     \
  X(cuMemcpy_ptds, cuMemcpy, 7000, _ptds, 3, copy_either_way)                                           \
  X(cuMemcpyAsync, cuMemcpyAsync, 4000, , 4, copy_either_way)                                           \
  X(cuMemcpyAsync_ptsz, cuMemcpyAsync, 7000, _ptsz, 4, copy_either_way)                                 \
  X(cuMemAlloc_v2, cuMemAlloc, 3020, , 2, allocate_device)                                              \
  X(cuMemFree_v2, cuMemFree, 3020, , 1, free_device)                                                    \
  X(cuMemAllocHost_v2, cuMemAllocHost, 3020, , 2, allocate_pinned)                                      \
  X(cuMemHostAlloc, cuMemHostAlloc, 2020, , 3, allocate_pinned)                                         \
  X(cuMemFreeHost, cuMemFreeHost, 2000, , 1, free_pinned)                                               \
  X(cuIpcGetMemHandle, cuIpcGetMemHandle, 4010, , 2, export_block)                                      \
  X(cuMemGetHandleForAddressRange, cuMemGetHandleForAddressRange, 11070, , 5, export_block)             \
  X(cuMemGetInfo_v2, cuMemGetInfo, 3020, , 2, get_memory_info)                                          \
  X(cuMemAllocAsync, cuMemAllocAsync, 11020, , 3, allocate_in_stream)                                   \
  X(cuMemAllocAsync_ptsz, cuMemAllocAsync, 11020, _ptsz, 3, allocate_in_stream)                         \
  X(cuMemPoolSetAttribute, cuMemPoolSetAttribute, 11020, , 3, set_pool_attribute)                       \
  X(cuMemPoolGetAttribute, cuMemPoolGetAttribute, 11020, , 3, get_pool_attribute)                       \
  X(cuStreamBeginCapture, cuStreamBeginCapture, 10000, , 1, begin_capture)                              \
  X(cuStreamBeginCapture_ptsz, cuStreamBeginCapture, 10000, _ptsz, 1, begin_capture)                    \
  X(cuStreamBeginCapture_v2, cuStreamBeginCapture, 10010, , 2, begin_capture)                           \
  X(cuStreamBeginCapture_v2_ptsz, cuStreamBeginCapture, 10010, _ptsz, 2, begin_capture)                 \
  X(cuStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, 12030, , 6, begin_capture)                \
  X(cuStreamBeginCaptureToGraph_ptsz, cuStreamBeginCaptureToGraph, 12030, _ptsz, 6, begin_capture)      \
  X(cuStreamEndCapture, cuStreamEndCapture, 10000, , 2, end_capture)                                    \
  X(cuStreamEndCapture_ptsz, cuStreamEndCapture, 10000, _ptsz, 2, end_capture)                          \
  X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, , 2, make_context)                        \
  X(cuCtxCreate_v2, cuCtxCreate, 3020, , 3, make_context)                                               \
  X(cuCtxCreate_v3, cuCtxCreate, 11040, , 5, make_context)                                              \
  X(cuCtxCreate_v4, cuCtxCreate, 12050, , 4, make_context)                                              \
  X(cuCtxSynchronize, cuCtxSynchronize, 2000, , 0, pass_on)                                             \
  X(cuCtxSynchronize_v2, cuCtxSynchronize, 13000, , 1, pass_on)                                         \
  X(cuStreamSynchronize, cuStreamSynchronize, 2000, , 1, pass_on)                                       \
  X(cuStreamSynchronize_ptsz, cuStreamSynchronize, 7000, _ptsz, 1, pass_on)                             \
  X(cuEventSynchronize, cuEventSynchronize, 2000, , 1, pass_on)                                         \
  X(cuMemAllocPitch_v2, cuMemAllocPitch, 3020, , 5, retry_when_short)                                   \
  X(cuMemAllocManaged, cuMemAllocManaged, 6000, , 3, retry_when_short)                                  \
  X(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020, , 4, retry_when_short)                     \
  X(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync, 11020, _ptsz, 4, retry_when_short)           \
  X(cuMemHostRegister_v2, cuMemHostRegister, 6050, , 3, retry_when_short)                               \
  X(cuMemCreate, cuMemCreate, 10020, , 4, retry_when_short)                                             \
  X(cuMemSetAccess, cuMemSetAccess, 10020, , 4, retry_when_short)                                       \
  X(cuArrayCreate_v2, cuArrayCreate, 3020, , 2, retry_when_short)                                       \
  X(cuArray3DCreate_v2, cuArray3DCreate, 3020, , 2, retry_when_short)                                   \
  X(cuMipmappedArrayCreate, cuMipmappedArrayCreate, 5000, , 3, retry_when_short)                        \
  X(cuCtxSetLimit, cuCtxSetLimit, 3010, , 2, retry_when_short)                                          \
  X(cuCtxEnablePeerAccess, cuCtxEnablePeerAccess, 4000, , 2, retry_when_short)                          \
  X(cuStreamCreate, cuStreamCreate, 2000, , 2, retry_when_short)                                        \
  X(cuStreamCreateWithPriority, cuStreamCreateWithPriority, 5050, , 3, retry_when_short)                \
  X(cuModuleLoad, cuModuleLoad, 2000, , 2, retry_when_short)                                            \
  X(cuModuleLoadData, cuModuleLoadData, 2000, , 2, retry_when_short)                                    \
  X(cuModuleLoadDataEx, cuModuleLoadDataEx, 2010, , 5, retry_when_short)                                \
  X(cuModuleLoadFatBinary, cuModuleLoadFatBinary, 2000, , 2, retry_when_short)                          \
  X(cuModuleGetFunction, cuModuleGetFunction, 2000, , 3, retry_when_short)                              \
  X(cuLibraryLoadData, cuLibraryLoadData, 12000, , 8, retry_when_short)                                 \
  X(cuLibraryLoadFromFile, cuLibraryLoadFromFile, 12000, , 8, retry_when_short)                         \
  X(cuLibraryGetModule, cuLibraryGetModule, 12000, , 2, retry_when_short)                               \
  X(cuKernelGetFunction, cuKernelGetFunction, 12000, , 2, retry_when_short)                             \
  X(cuLaunchKernel, cuLaunchKernel, 4000, , 11, retry_when_short)                                       \
  X(cuLaunchKernel_ptsz, cuLaunchKernel, 7000, _ptsz, 11, retry_when_short)                             \
  X(cuLaunchKernelEx, cuLaunchKernelEx, 11060, , 4, retry_when_short)                                   \
  X(cuLaunchKernelEx_ptsz, cuLaunchKernelEx, 11060, _ptsz, 4, retry_when_short)                         \
  X(cuLaunchCooperativeKernel, cuLaunchCooperativeKernel, 9000, , 10, retry_when_short)                 \
  X(cuLaunchCooperativeKernel_ptsz, cuLaunchCooperativeKernel, 9000, _ptsz, 10, retry_when_short)       \
  X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, , 3, retry_when_short)             \
  X(cuGraphInstantiateWithParams, cuGraphInstantiateWithParams, 12000, , 3, retry_when_short)           \
  X(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams, 12000, _ptsz, 3, retry_when_short) \
  X(cuGraphUpload, cuGraphUpload, 11010, , 2, retry_when_short)                                         \
  X(cuGraphUpload_ptsz, cuGraphUpload, 11010, _ptsz, 2, retry_when_short)                               \
  X(cuGraphLaunch, cuGraphLaunch, 10000, , 2, retry_when_short)                                         \
  X(cuGraphLaunch_ptsz, cuGraphLaunch, 10000, _ptsz, 2, retry_when_short)

namespace copyscope::boosting {
namespace {

// Programs may use these, but cudaTypedefs.h hides the first two, and older toolkits lack the others.
using PFN_cuStreamBeginCapture_v10000 = CUresult (*)(CUstream);
using PFN_cuStreamBeginCapture_v10000_ptsz = CUresult (*)(CUstream);
#if CUDA_VERSION < 12050
using PFN_cuCtxCreate_v12050 = CUresult (*)(CUcontext*, void*, unsigned, CUdevice);
#endif
#if CUDA_VERSION < 13000
using PFN_cuCtxSynchronize_v13000 = CUresult (*)(CUcontext);
#endif

/// For the calls that we see only so that a trial can read the clock when they return.
template <class Function, class... Arguments>
CUresult pass_on(const Function& original, Arguments... arguments) {
  return original(arguments...);
}

template <class Function, class... Rest>
CUresult make_context(const Function& original, CUcontext* context, Rest... rest) {
  const CUresult result = retry_when_short(original, context, rest...);
  if (result == CUDA_SUCCESS) note_context(*context);
  return result;
}

template <class... Types>
std::tuple<Types...> parameters_of(CUresult (*)(Types...));
template <class Pointer, std::size_t index>
using Parameter = std::tuple_element_t<index, decltype(parameters_of(Pointer()))>;

}  // namespace

#define COPYSCOPE_EACH_0(F, type)
#define COPYSCOPE_EACH_1(F, type) F(type, 0)
#define COPYSCOPE_EACH_2(F, type) COPYSCOPE_EACH_1(F, type), F(type, 1)
#define COPYSCOPE_EACH_3(F, type) COPYSCOPE_EACH_2(F, type), F(type, 2)
#define COPYSCOPE_EACH_4(F, type) COPYSCOPE_EACH_3(F, type), F(type, 3)
#define COPYSCOPE_EACH_5(F, type) COPYSCOPE_EACH_4(F, type), F(type, 4)
#define COPYSCOPE_EACH_6(F, type) COPYSCOPE_EACH_5(F, type), F(type, 5)
#define COPYSCOPE_EACH_7(F, type) COPYSCOPE_EACH_6(F, type), F(type, 6)
#define COPYSCOPE_EACH_8(F, type) COPYSCOPE_EACH_7(F, type), F(type, 7)
#define COPYSCOPE_EACH_9(F, type) COPYSCOPE_EACH_8(F, type), F(type, 8)
#define COPYSCOPE_EACH_10(F, type) COPYSCOPE_EACH_9(F, type), F(type, 9)
#define COPYSCOPE_EACH_11(F, type) COPYSCOPE_EACH_10(F, type), F(type, 10)
#define COPYSCOPE_PARAMETER(type, index) Parameter<type, index> argument_##index
#define COPYSCOPE_ARGUMENT(type, index) argument_##index
#define COPYSCOPE_CALL(handler, original, ...) handler(original __VA_OPT__(, ) __VA_ARGS__)

// The symbol is given as an assembler name, because cuda.h defines many of these names as macros.
#define COPYSCOPE_DEFINE(symbol, name, version, suffix, count, handler)                             \
  using Type_##symbol = PFN_##name##_v##version##suffix;                                            \
  constinit const Original<Type_##symbol> original_##symbol{                                        \
      {#symbol, #name, version, !std::string_view(#suffix).empty()}};                               \
  CUresult entry_##symbol(COPYSCOPE_EACH_##count(COPYSCOPE_PARAMETER, Type_##symbol)) asm(#symbol); \
  CUresult entry_##symbol(COPYSCOPE_EACH_##count(COPYSCOPE_PARAMETER, Type_##symbol)) {             \
    return note_return(original_##symbol,                                                           \
                       COPYSCOPE_CALL(handler, original_##symbol,                                   \
                                      COPYSCOPE_EACH_##count(COPYSCOPE_ARGUMENT, Type_##symbol)));  \
  }
COPYSCOPE_HOOKS(COPYSCOPE_DEFINE)

#define COPYSCOPE_LIST(symbol, name, version, suffix, count, handler) \
  EntryPoint{&original_##symbol, [] { return reinterpret_cast<void*>(entry_##symbol); }},

std::span<const EntryPoint> entry_points() {
  static constexpr std::array all{COPYSCOPE_HOOKS(COPYSCOPE_LIST)};
  return all;
}

}  // namespace copyscope::boosting
