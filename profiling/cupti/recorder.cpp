#include "profiling/cupti/recorder.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <mutex>

#include <unistd.h>

#include "profiling/cupti/library.h"
#include "profiling/cupti/translator.h"

namespace copyscope {
namespace {

constexpr std::size_t activity_buffer_size = 4 * mebibyte;

struct RecorderState {
  explicit RecorderState(SpoolWriter& writer)
      : spool(writer), translator(writer, static_cast<std::uint32_t>(getpid())) {}

  SpoolWriter& spool;
  Nanoseconds capture_start = 0;
  std::mutex translator_mutex;
  ActivityTranslator translator;
  /// Zeroed and already paged in, so that the traced thread pays for neither.
  std::mutex spare_mutex;
  std::vector<std::uint8_t*> spare_buffers;
};

/// Never destroyed: CUPTI's threads may call back while static destructors run.
RecorderState* recorder = nullptr;

void keep_as_spare(std::uint8_t* buffer) {
  std::memset(buffer, 0, activity_buffer_size);
  const std::scoped_lock lock(recorder->spare_mutex);
  recorder->spare_buffers.push_back(buffer);
}

std::uint8_t* new_activity_buffer() {
  return static_cast<std::uint8_t*>(std::calloc(activity_buffer_size, 1));
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::scoped_lock lock(recorder->spare_mutex);
  if (recorder->spare_buffers.empty()) {
    *buffer = new_activity_buffer();
  } else {
    *buffer = recorder->spare_buffers.back();
    recorder->spare_buffers.pop_back();
  }
  *size = *buffer == nullptr ? 0 : activity_buffer_size;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t used) {
  const std::scoped_lock lock(recorder->translator_mutex);
  CUpti_Activity* activity = nullptr;
  while (cupti_library().next_record(buffer, used, &activity) == CUPTI_SUCCESS) {
    recorder->translator.translate(*activity);
    if (activity->kind == CUPTI_ACTIVITY_KIND_OVERHEAD)
      std::free(reinterpret_cast<CUpti_ActivityOverhead3*>(activity)->overheadData);
  }
  keep_as_spare(buffer);
}

void keep_records(Nanoseconds from, Nanoseconds until) {
  const std::scoped_lock lock(recorder->translator_mutex);
  recorder->translator.keep(from, until);
}

/// Since the last call.
std::uint32_t take_dropped_count() {
  std::size_t dropped = 0;
  cupti_library().check(cupti_library().dropped_records(nullptr, 0, &dropped), "count its lost records");
  return static_cast<std::uint32_t>(dropped);
}

/// The GPU's times are mapped onto the host's clock with an error of microseconds. A quiet stretch on either
/// side of a capture's edge keeps every record on its own side.
void stay_quiet() {
  constexpr Nanoseconds quiet_time = 50 * microsecond;
  for (const Nanoseconds start = recorder_time(); recorder_time() - start < quiet_time;) {
  }
}

}  // namespace

void start_recorder(SpoolWriter& spool) {
  const CuptiLibrary& cupti = cupti_library();
  // Subscribing is how to learn that another tool has CUPTI.
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  cupti.check(cupti.subscribe(&subscriber, ignore, nullptr), "start");

  recorder = new RecorderState(spool);
  constexpr int first_spares = 8;
  for (int i = 0; i < first_spares; ++i) {
    if (std::uint8_t* buffer = new_activity_buffer()) keep_as_spare(buffer);
  }
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  cupti.check(cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed),
              "take zeroed buffers");
  cupti.check(cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "use system thread ids");
  cupti.check(cupti.register_callbacks(give_buffer, take_buffer), "take our buffers");
  cupti.check(cupti.enable_all_sync_records(0), "leave out polling");
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_RUNTIME,
        CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_STREAM,
        CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_OVERHEAD}) {
    cupti.check(cupti.enable(kind), "switch tracing on");
  }
}

void record_page_migrations(int device) {
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 2> counters{};
  counters[0].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
  counters[1].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
  for (CUpti_ActivityUnifiedMemoryCounterConfig& counter : counters) {
    counter.scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE;
    counter.deviceId = device;
    counter.enable = 1;
  }
  if (cupti_library().configure_migrations(counters.data(), counters.size()) == CUPTI_SUCCESS) {
    cupti_library().enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  }
}

void discard_records() {
  cupti_library().check(cupti_library().flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush its records");
}

void begin_capture() {
  // A flush here would be simpler, but the first call after one takes CUPTI nearly a millisecond.
  take_dropped_count();
  stay_quiet();
  recorder->capture_start = recorder_time();
  keep_records(recorder->capture_start, std::numeric_limits<Nanoseconds>::max());
  stay_quiet();
}

void end_capture() {
  stay_quiet();
  keep_records(recorder->capture_start, recorder_time());
  cupti_library().check(cupti_library().flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush its records");
  keep_records(0, 0);
  recorder->spool.add({.count = take_dropped_count(), .type = RecordType::Dropped});
}

Nanoseconds recorder_time() {
  std::uint64_t time = 0;
  cupti_library().timestamp(&time);
  return static_cast<Nanoseconds>(time);
}

int recorder_version() {
  std::uint32_t version = 0;
  cupti_library().version(&version);
  return static_cast<int>(version);
}

}  // namespace copyscope
