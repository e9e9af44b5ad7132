#include "profiling/cupti/collector.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include <pthread.h>
#include <unistd.h>

#include "profiling/cupti/library.h"

namespace copyscope {
namespace {

/// Zeroed and already paged in, so that the traced thread pays for neither.
class BufferPool {
 public:
  explicit BufferPool(Buffering buffering)
      : prompt_(buffering == Buffering::Prompt),
        largest_(prompt_ ? 256 * kibibyte : 4 * mebibyte),
        size_(prompt_ ? smallest : largest_) {
    for (int spares = prompt_ ? 16 : 8; spares > 0; --spares) {
      if (auto* buffer = static_cast<std::uint8_t*>(std::malloc(largest_)))
        spares_.push_back(zeroed(buffer, largest_));
    }
  }

  /// Nothing, if too many are out: CUPTI then drops records, and counts them.
  std::span<std::uint8_t> take() {
    constexpr std::size_t most_out = 1024;
    const std::scoped_lock lock(mutex_);
    if (prompt_) adapt_size();
    std::uint8_t* buffer = nullptr;
    if (!spares_.empty()) {
      buffer = spares_.back();
      spares_.pop_back();
    } else if (out_ < most_out) {
      buffer = static_cast<std::uint8_t*>(std::calloc(largest_, 1));
    }
    if (buffer == nullptr) return {};
    ++out_;
    return {buffer, size_};
  }

  void give_back(std::uint8_t* buffer, std::size_t size) {
    zeroed(buffer, size);
    const std::scoped_lock lock(mutex_);
    --out_;
    spares_.push_back(buffer);
  }

 private:
  static constexpr std::size_t smallest = 2 * kibibyte;

  static std::uint8_t* zeroed(std::uint8_t* buffer, std::size_t size) {
    explicit_bzero(buffer, size);
    return buffer;
  }

  void adapt_size() {
    // A busy program should not ask for buffers all the time, and a quiet one should not sit on its records.
    constexpr std::chrono::milliseconds too_brief(20);
    constexpr std::chrono::milliseconds too_long(200);
    const auto now = std::chrono::steady_clock::now();
    const auto lasted = now - std::exchange(last_taken_, now);
    if (lasted < too_brief) size_ = std::min(4 * size_, largest_);
    if (lasted > too_long) size_ = std::max(size_ / 8, smallest);
  }

  bool prompt_;
  std::size_t largest_;
  std::size_t size_;
  std::mutex mutex_;
  std::vector<std::uint8_t*> spares_;
  std::size_t out_ = 0;
  std::chrono::steady_clock::time_point last_taken_;
};

struct Collector {
  Collector(SpoolWriter& spool, Buffering buffering)
      : translator(spool, static_cast<std::uint32_t>(getpid())), buffers(buffering) {}

  std::mutex translator_mutex;
  ActivityTranslator translator;
  BufferPool buffers;
};

/// Never destroyed: CUPTI's threads may call back while static destructors run.
Collector* collector = nullptr;
bool has_been_forked = false;

/// A forked child must not touch the pool, whose lock another thread may have held at the fork.
std::span<std::uint8_t> buffer_for_forked_child() {
  constexpr std::size_t size = 4 * kibibyte;
  auto* const buffer = static_cast<std::uint8_t*>(std::calloc(size, 1));
  return {buffer, buffer == nullptr ? 0 : size};
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::span<std::uint8_t> taken =
      has_been_forked ? buffer_for_forked_child() : collector->buffers.take();
  *buffer = taken.data();
  *size = taken.size();
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t size, std::size_t used) {
  if (has_been_forked) return std::free(buffer);
  const std::scoped_lock lock(collector->translator_mutex);
  CUpti_Activity* activity = nullptr;
  while (cupti_library().next_record(buffer, used, &activity) == CUPTI_SUCCESS) {
    collector->translator.translate(*activity);
    if (activity->kind == CUPTI_ACTIVITY_KIND_OVERHEAD)
      std::free(reinterpret_cast<CUpti_ActivityOverhead3*>(activity)->overheadData);
  }
  collector->buffers.give_back(buffer, size);
}

}  // namespace

CUpti_SubscriberHandle start_collector(SpoolWriter& spool, Buffering buffering,
                                       CUpti_CallbackFunc on_callback) {
  const CuptiLibrary& cupti = cupti_library();
  // Subscribing is also how to learn that another tool has CUPTI.
  CUpti_SubscriberHandle subscriber = nullptr;
  cupti.check(cupti.subscribe(&subscriber, on_callback, nullptr), "start");
  collector = new Collector(spool, buffering);
  pthread_atfork(nullptr, nullptr, [] { has_been_forked = true; });
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  cupti.check(cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed),
              "take zeroed buffers");
  cupti.check(cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "use system thread ids");
  cupti.check(cupti.register_callbacks(give_buffer, take_buffer), "take our buffers");
  cupti.check(cupti.enable_all_sync_records(0), "leave out polling");
  return subscriber;
}

bool is_forked_child() {
  return has_been_forked;
}

void enable_kinds(std::initializer_list<CUpti_ActivityKind> kinds) {
  for (const CUpti_ActivityKind kind : kinds)
    cupti_library().check(cupti_library().enable(kind),
                          ("record activity of kind " + std::to_string(kind)).c_str());
}

void enable_usual_kinds() {
  enable_kinds({CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_RUNTIME,
                CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_CONTEXT,
                CUPTI_ACTIVITY_KIND_OVERHEAD});
  // An older CUPTI may refuse to enable these by themselves. Without them only the causes of waits are
  // poorer.
  const CuptiLibrary& cupti = cupti_library();
  cupti.enable(CUPTI_ACTIVITY_KIND_STREAM);
  // Timing CUDA events on the GPU can make streams wait for each other, which would change the overlap that
  // we measure. So events are recorded only where that timing is absent or can be switched off.
  if (cupti.loaded_version < cupti_with_event_times ||
      (cupti.enable_event_times != nullptr && cupti.enable_event_times(0) == CUPTI_SUCCESS))
    cupti.enable(CUPTI_ACTIVITY_KIND_CUDA_EVENT);
}

CUptiResult enable_migrations(std::optional<int> device) {
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 3> counters{};
  counters[0].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
  counters[1].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
  counters[2].kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD;
  for (CUpti_ActivityUnifiedMemoryCounterConfig& counter : counters) {
    counter.scope = device ? CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE
                           : CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
    counter.deviceId = device.value_or(0);
    counter.enable = 1;
  }
  // Pages cannot move between GPUs if there is only one.
  const CUptiResult result = cupti_library().configure_migrations(counters.data(), device ? 2 : 3);
  return result == CUPTI_SUCCESS ? cupti_library().enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)
                                 : result;
}

void with_translator(const std::function<void(ActivityTranslator&)>& use) {
  const std::scoped_lock lock(collector->translator_mutex);
  use(collector->translator);
}

std::uint32_t take_dropped_count() {
  std::size_t dropped = 0;
  cupti_library().dropped_records(nullptr, 0, &dropped);
  return static_cast<std::uint32_t>(dropped);
}

}  // namespace copyscope
