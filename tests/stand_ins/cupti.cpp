#include "tests/stand_ins/cupti.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

#include <unistd.h>

#include "profiling/cupti/records.h"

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
std::uint32_t last_call = 0;

bool acts_as(std::string_view word) {
  const char* words = std::getenv("STAND_IN");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}

std::uint64_t time_now() {
  timespec now{};
  clock_gettime(acts_as("wsl") ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

template <class Activity>
void deliver(const Activity& activity) {
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most = 0;
  if (!delivers) return;
  request_buffer(&buffer, &size, &most);
  std::memcpy(buffer, &activity, sizeof activity);
  complete_buffer(nullptr, 0, buffer, size, record_size);
}

void make_call(CUpti_CallbackId id) {
  CUpti_CallbackData data{};
  data.correlationId = ++last_call;
  cuptiGetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, id, &data.functionName);
  CUpti_ActivityAPI call{};
  call.kind = CUPTI_ACTIVITY_KIND_RUNTIME;
  call.cbid = id;
  call.correlationId = last_call;
  call.threadId = gettid();
  call.start = time_now();
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    subscriber(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
  }
  call.end = time_now();
  deliver(call);
}

}  // namespace

namespace stand_in {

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
  has_event_records = has_event_records || kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT;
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
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API) return CUPTI_ERROR_INVALID_PARAMETER;
  switch (id) {
    case CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020: *name = "cudaMemcpyAsync_v3020"; break;
    case CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020: *name = "cudaDeviceSynchronize_v3020"; break;
    case CUPTI_RUNTIME_TRACE_CBID_cudaMallocManaged_v6000: *name = "cudaMallocManaged_v6000"; break;
    default: return CUPTI_ERROR_INVALID_PARAMETER;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = time_now();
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
CUptiResult cuptiActivityDisable(CUpti_ActivityKind /*kind*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/) {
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
