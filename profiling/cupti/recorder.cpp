#include "profiling/cupti/recorder.h"

#include <limits>

#include "profiling/cupti/collector.h"
#include "profiling/cupti/library.h"

namespace copyscope {
namespace {

SpoolWriter* capture_spool = nullptr;
Nanoseconds capture_start = 0;

void keep_records(Nanoseconds from, Nanoseconds until) {
  with_translator([&](ActivityTranslator& translator) {
    translator.keep([from, until](const Record& record) {
      // One with no time may belong to the stretch, and must then be counted as lost.
      const Nanoseconds start = record.start == 0 ? from : record.start;
      return start >= from && start < until;
    });
  });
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
  capture_spool = &spool;
  start_collector(spool, Buffering::Large, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {});
  enable_usual_kinds();
}

void record_page_migrations(int device) {
  enable_migrations(device);
}

void discard_records() {
  cupti_library().check(cupti_library().flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush its records");
}

void begin_capture() {
  // A flush here would be simpler, but the first call after one takes CUPTI nearly a millisecond.
  take_dropped_count();
  stay_quiet();
  capture_start = recorder_time();
  keep_records(capture_start, std::numeric_limits<Nanoseconds>::max());
  stay_quiet();
}

void end_capture() {
  stay_quiet();
  keep_records(capture_start, recorder_time());
  cupti_library().check(cupti_library().flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush its records");
  keep_records(0, 0);
  capture_spool->add({.count = take_dropped_count(), .type = RecordType::Dropped});
}

Nanoseconds recorder_time() {
  std::uint64_t time = 0;
  cupti_library().timestamp(&time);
  return static_cast<Nanoseconds>(time);
}

int recorder_version() {
  return static_cast<int>(cupti_library().loaded_version);
}

}  // namespace copyscope
