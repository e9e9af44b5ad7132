#include "tests/stand_ins/cupti.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <string_view>

#include "profiling/base/thread_id.h"

namespace {

/// Every record takes this much of a buffer.
constexpr std::size_t record_size = 256;

CUpti_CallbackFunc subscriber = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
std::atomic<bool> delivers = true;
bool has_event_records = false;
bool has_event_times = true;
bool traces_peer_pages = false;
std::atomic<bool> traces_whole_graphs = false;
std::atomic<bool> traces_kernels = false;
std::atomic<std::uint32_t> last_call = 0;
/// By domain and id. The recorder's own thread sets them while the program makes calls, or forks.
std::array<std::array<std::atomic<bool>, 2048>, CUPTI_CB_DOMAIN_SIZE> enabled_callbacks{};

bool acts_as(std::string_view word) {
  const char* words = std::getenv("STAND_IN");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}

template <class Activity>
void deliver(const Activity& activity) {
  stand_in::report_activity(&activity, sizeof activity);
}

void switch_kind(CUpti_ActivityKind kind, bool is_on) {
  if (kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT) has_event_records = is_on;
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) traces_whole_graphs = is_on;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) traces_kernels = is_on;
}

void make_call(CUpti_CallbackId id) {
  stand_in::report_call(CUPTI_CB_DOMAIN_RUNTIME_API, id, nullptr, nullptr, [](std::uint32_t /*call*/) {});
}

}  // namespace

namespace stand_in {

std::uint64_t time_now() {
  timespec now{};
  clock_gettime(acts_as("wsl") ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void report_activity(const void* activity, std::size_t size) {
  std::uint8_t* buffer = nullptr;
  std::size_t room = 0;
  std::size_t most = 0;
  if (!delivers || request_buffer == nullptr) return;
  request_buffer(&buffer, &room, &most);
  std::memcpy(buffer, activity, size);
  complete_buffer(nullptr, 0, buffer, room, record_size);
}

void report_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters, CUcontext context,
                 const std::function<void(std::uint32_t)>& body) {
  // A driver call within a runtime call shares its number, and has no record of its own.
  thread_local std::uint32_t outer = 0;
  const bool is_outer = outer == 0;
  if (is_outer) outer = ++last_call;
  CUpti_CallbackData data{};
  data.correlationId = outer;
  data.functionParams = parameters;
  data.context = context;
  CUresult result = CUDA_SUCCESS;
  data.functionReturnValue = &result;
  cuptiGetCallbackName(domain, id, &data.functionName);
  CUpti_ActivityAPI call{};
  call.kind =
      domain == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER;
  call.cbid = id;
  call.correlationId = outer;
  call.threadId = copyscope::this_thread_id();
  call.start = time_now();
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    if (enabled_callbacks.at(domain).at(id)) subscriber(nullptr, domain, id, &data);
    if (site == CUPTI_API_ENTER) body(outer);
  }
  call.end = time_now();
  if (!is_outer) return;
  outer = 0;
  deliver(call);
}

void finish_start() {
  subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, nullptr);
}

void upload() {
  make_call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020);
  copyscope::CopyActivity copy{};
  copy.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  copy.bytes = 1000;
  copy.streamId = 13;
  copy.correlationId = last_call;
  copy.start = time_now();
  copy.end = copy.start + 100;
  deliver(copy);
}

void synchronize() {
  make_call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020);
}

void allocate_managed() {
  make_call(CUPTI_RUNTIME_TRACE_CBID_cudaMallocManaged_v6000);
}

void migrate_between_gpus() {
  copyscope::MigrationActivity pages{};
  pages.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
  pages.counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD;
  pages.value = 4096;
  pages.dstId = 1;
  pages.start = time_now();
  pages.end = pages.start + 100;
  if (traces_peer_pages) deliver(pages);
}

void make_graph(CUgraphExec graph, const std::function<void()>& meanwhile) {
  const cuGraphInstantiateWithFlags_params given{&graph, nullptr, 0};
  report_call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &given,
              nullptr, [&](std::uint32_t /*call*/) { meanwhile(); });
}

char launch_graph(CUgraphExec graph) {
  const cuGraphLaunch_params given{graph, nullptr};
  char tracing = 'u';
  report_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, &given, nullptr,
              [&](std::uint32_t /*call*/) {
                if (traces_kernels) tracing = 'n';
                if (traces_whole_graphs) tracing = 'w';
              });
  return tracing;
}

void give_records_to_another_profiler() {
  delivers = false;
}

bool records_events() {
  return has_event_records;
}

bool times_events() {
  return has_event_records && has_event_times;
}

}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): they are
// CUPTI's.
extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = acts_as("12.8") ? copyscope::cupti_with_event_times : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* /*user*/) {
  subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  switch_kind(kind, true);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  switch_kind(kind, false);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableCudaEventDeviceTimestamps(std::uint8_t enable) {
  if (acts_as("12.8")) return CUPTI_ERROR_NOT_SUPPORTED;
  has_event_times = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* counters,
                                                       std::uint32_t count) {
  if (acts_as("no-migrations")) return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
  traces_peer_pages =
      counters[count - 1].kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t /*used*/, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  using Names = std::map<std::uint32_t, const char*>;
  static const auto* const of_runtime =
      new Names{{CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, "cudaMemcpy_v3020"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020, "cudaMemcpyAsync_v3020"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, "cudaDeviceSynchronize_v3020"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, "cudaMalloc_v3020"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaFree_v3020, "cudaFree_v3020"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaMallocManaged_v6000, "cudaMallocManaged_v6000"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, "cudaLaunchKernel_v7000"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, "cudaGraphLaunch_v10000"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaStreamBeginCapture_v10000, "cudaStreamBeginCapture_v10000"},
                {CUPTI_RUNTIME_TRACE_CBID_cudaStreamEndCapture_v10000, "cudaStreamEndCapture_v10000"}};
  static const auto* const of_driver =
      new Names{{CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel"},
                {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, "cuGraphInstantiateWithFlags"},
                {CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, "cuCtxSynchronize"},
                {CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, "cuMemcpyDtoHAsync_v2"},
                {CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, "cuStreamSynchronize"}};
  const Names& names = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? *of_runtime : *of_driver;
  if (!names.contains(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names.at(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  enabled_callbacks.at(domain).at(id) = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = stand_in::time_now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream /*stream*/, std::uint8_t /*per_thread*/,
                               std::uint32_t* id) {
  *id = 13;
  return CUPTI_SUCCESS;
}

// These have nothing to do here.
CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType /*type*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute /*attribute*/, std::size_t* /*size*/,
                                      void* /*value*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* /*dropped*/) {
  return CUPTI_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
