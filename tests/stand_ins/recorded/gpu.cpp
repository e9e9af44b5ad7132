#include "tests/stand_ins/recorded/gpu.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include <dlfcn.h>

namespace stand_in_gpu {
namespace {

struct Block {
  std::vector<char> bytes;
  bool is_free = false;
};

struct Gpu {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> queue;  ///< Work stays in it while it runs.
  std::map<std::uintptr_t, Block> blocks;
  std::atomic<bool> captures = false;
  std::atomic<bool> is_spoiled = false;
};

Gpu& gpu() {
  static auto* const only = new Gpu;
  return *only;
}

void run_work() {
  for (std::unique_lock lock(gpu().mutex);;) {
    gpu().changed.wait(lock, [] { return !gpu().queue.empty(); });
    const std::function<void()> work = gpu().queue.front();
    lock.unlock();
    work();
    lock.lock();
    gpu().queue.pop_front();
    gpu().changed.notify_all();
  }
}

template <class Activity>
void run_and_report(Activity activity, const std::function<void()>& work) {
  activity.start = stand_in::time_now();
  work();
  activity.end = stand_in::time_now();
  stand_in::report_activity(&activity, sizeof activity);
}

template <class Activity>
void enqueue(Activity activity, const std::function<void()>& work) {
  constexpr std::uint32_t only_stream = 13;
  activity.streamId = only_stream;
  const std::scoped_lock lock(gpu().mutex);
  if (!gpu().captures) gpu().queue.emplace_back([=] { run_and_report(activity, work); });
  gpu().changed.notify_all();
}

copyscope::CopyActivity copy_activity(bool is_upload, std::size_t bytes, std::uint32_t call) {
  copyscope::CopyActivity copy{};
  copy.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  copy.copyKind = is_upload ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  copy.srcKind = is_upload ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  copy.dstKind = is_upload ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
  copy.bytes = bytes;
  copy.correlationId = call;
  return copy;
}

void report_memory(std::uintptr_t address, std::size_t bytes, std::uint32_t call) {
  copyscope::AllocationActivity memory{};
  memory.kind = CUPTI_ACTIVITY_KIND_MEMORY2;
  memory.address = address;
  memory.bytes = bytes;
  memory.correlationId = call;
  memory.timestamp = stand_in::time_now();
  stand_in::report_activity(&memory, sizeof memory);
}

std::size_t size_of_block(std::uintptr_t start) {
  const std::scoped_lock lock(gpu().mutex);
  return gpu().blocks.at(start).bytes.size();
}

CUresult driver_call(CUpti_CallbackId id, const void* parameters,
                     const std::function<void(std::uint32_t)>& body) {
  stand_in::report_call(CUPTI_CB_DOMAIN_DRIVER_API, id, parameters, context(), body);
  return CUDA_SUCCESS;
}

}  // namespace

void start() {
  std::thread(run_work).detach();
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path == nullptr) return;
  reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  stand_in::finish_start();
}

CUcontext context() {
  return reinterpret_cast<CUcontext>(&gpu());
}

char* bytes_at(const void* address) {
  const auto number = std::bit_cast<std::uintptr_t>(address);
  const std::scoped_lock lock(gpu().mutex);
  const auto after = gpu().blocks.upper_bound(number);
  if (after == gpu().blocks.begin()) return nullptr;
  auto& [start, block] = *std::prev(after);
  return !block.is_free && number - start < block.bytes.size() ? &block.bytes[number - start] : nullptr;
}

void* allocate(std::size_t bytes, std::uint32_t call) {
  // No memory of the process lies there.
  constexpr std::uintptr_t first_address = std::uintptr_t{1} << 56U;
  constexpr std::uintptr_t between_blocks = std::uintptr_t{1} << 32U;
  const std::scoped_lock lock(gpu().mutex);
  std::map<std::uintptr_t, Block>& blocks = gpu().blocks;
  auto block = std::ranges::find_if(
      blocks, [&](const auto& each) { return each.second.is_free && each.second.bytes.size() == bytes; });
  if (block == blocks.end())
    block =
        blocks.emplace(first_address + between_blocks * blocks.size(), Block{std::vector<char>(bytes)}).first;
  block->second.is_free = false;
  report_memory(block->first, bytes, call);
  return std::bit_cast<void*>(block->first);
}

void release(void* address, std::uint32_t call) {
  wait();
  const std::scoped_lock lock(gpu().mutex);
  Block& block = gpu().blocks.at(std::bit_cast<std::uintptr_t>(address));
  block.is_free = true;
  report_memory(std::bit_cast<std::uintptr_t>(address), block.bytes.size(), call);
}

void copy(void* target, const void* source, std::size_t bytes, std::uint32_t call) {
  // A link this slow makes the copies stand out from whatever else a busy machine does.
  constexpr std::size_t bytes_in_a_microsecond = 100;
  const bool is_upload = bytes_at(target) != nullptr;
  enqueue(copy_activity(is_upload, bytes, call), [=] {
    std::this_thread::sleep_for(std::chrono::microseconds(bytes / bytes_in_a_microsecond));
    std::memcpy(is_upload ? bytes_at(target) : target, is_upload ? source : bytes_at(source), bytes);
  });
}

void launch(const Kernel& kernel, void** arguments) {
  cuLaunchKernel_params parameters{};
  parameters.f = reinterpret_cast<CUfunction>(const_cast<Kernel*>(&kernel));
  parameters.kernelParams = arguments;
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters, [&](std::uint32_t call) {
    std::string values;
    for (std::size_t i = 0; i < kernel.parameter_sizes.size(); ++i)
      values.append(static_cast<const char*>(arguments[i]), kernel.parameter_sizes[i]);
    CUpti_ActivityKernel9 activity{};
    activity.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    activity.name = kernel.name;
    activity.correlationId = call;
    enqueue(activity, [&kernel, values] {
      std::this_thread::sleep_for(std::chrono::microseconds(300));
      kernel.run(values.data());
    });
  });
}

void wait() {
  if (gpu().captures) gpu().is_spoiled = true;
  std::unique_lock lock(gpu().mutex);
  gpu().changed.wait(lock, [] { return gpu().queue.empty(); });
}

void begin_capture() {
  gpu().captures = true;
}

bool end_capture() {
  gpu().captures = false;
  return !gpu().is_spoiled;
}

}  // namespace stand_in_gpu

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): they are
// the driver's.
extern "C" {

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* asked, void** answers,
                                CUdeviceptr address) {
  const bool on_device = stand_in_gpu::bytes_at(std::bit_cast<const void*>(address)) != nullptr;
  for (unsigned i = 0; i < count && on_device; ++i) {
    if (asked[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      *static_cast<unsigned*>(answers[i]) = CU_MEMORYTYPE_DEVICE;
    if (asked[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) *static_cast<int*>(answers[i]) = 0;
    if (asked[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
      *static_cast<CUcontext*>(answers[i]) = stand_in_gpu::context();
    // Blocks begin 4 GiB apart.
    const CUdeviceptr start = address >> 32U << 32U;
    if (asked[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) std::memcpy(answers[i], &start, sizeof start);
    if (asked[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *static_cast<std::size_t*>(answers[i]) = stand_in_gpu::size_of_block(start);
  }
  return CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t index, std::size_t* /*offset*/,
                              std::size_t* size) {
  const std::vector<std::size_t>& sizes = reinterpret_cast<stand_in_gpu::Kernel*>(kernel)->parameter_sizes;
  if (index >= sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *size = sizes[index];
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction /*function*/, std::size_t /*index*/, std::size_t* /*offset*/,
                            std::size_t* /*size*/) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuCtxSynchronize() {
  return stand_in_gpu::driver_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, nullptr,
                                   [](std::uint32_t /*call*/) { stand_in_gpu::wait(); });
}

/// It is in a stream of its own, and so waits for no other work.
CUresult cuMemcpyDtoHAsync_v2(void* target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  const cuMemcpyDtoHAsync_v2_params parameters{target, source, bytes, stream};
  const char* first = stand_in_gpu::bytes_at(std::bit_cast<const void*>(source));
  if (first == nullptr || stand_in_gpu::bytes_at(std::bit_cast<const void*>(source + bytes - 1)) == nullptr)
    return CUDA_ERROR_INVALID_VALUE;
  return stand_in_gpu::driver_call(
      CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, &parameters, [&](std::uint32_t call) {
        stand_in_gpu::run_and_report(stand_in_gpu::copy_activity(false, bytes, call),
                                     [&] { std::memcpy(target, first, bytes); });
      });
}

CUresult cuStreamSynchronize(CUstream /*stream*/) {
  return stand_in_gpu::driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, nullptr,
                                   [](std::uint32_t /*call*/) {});
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 0;
  return CUDA_SUCCESS;
}

/// Every graph has a hundred nodes, which do nothing.
CUresult cuGraphGetNodes(CUgraph /*graph*/, CUgraphNode* /*nodes*/, std::size_t* count) {
  *count = 100;
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode /*node*/, CUgraphNodeType* type) {
  *type = CU_GRAPH_NODE_TYPE_EMPTY;
  return CUDA_SUCCESS;
}

// These have nothing to do here.
CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode /*node*/, CUDA_KERNEL_NODE_PARAMS* /*kernel*/) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode /*node*/, CUDA_MEMCPY3D* /*copy*/) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGraphMemsetNodeGetParams(CUgraphNode /*node*/, CUDA_MEMSET_NODE_PARAMS* /*memset*/) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  return CUDA_SUCCESS;
}
CUresult cuStreamCreate(CUstream* /*stream*/, unsigned /*flags*/) {
  return CUDA_SUCCESS;
}
CUresult cuStreamDestroy_v2(CUstream /*stream*/) {
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
