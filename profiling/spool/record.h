#pragma once

#include <type_traits>

#include "profiling/trace/event.h"

namespace copyscope {

enum class RecordType : std::uint8_t {
  /// All fields. `count` is how many copies it stands for, one more than a kernel's Event::threads, or a peer
  /// copy's peer_ends.
  Event,
  Link,        ///< A CallLink: `count` is its type, and `name` its CUDA event.
  StepMark,    ///< From `start`, `place.thread` issued the step `name`; `count` is its chunk,
               ///< and `correlation` the name of its stream.
  Cover,       ///< The trace runs at least from `start` to `end`.
  Dropped,     ///< `count` records were lost.
  DeviceName,  ///< `place.device` is called `name`, has `bytes` copy engines, and the UUID `correlation`.

  Restart,  ///< The records so far are replaced by those that follow.
  Order,    ///< The stream `place` has the StreamOrder `count`. This outlasts a Restart.
  // From recorded programs:
  RangeBegin,  ///< An event with no end yet, which `correlation` stands for.
  RangeEnd,
  CallDetail,  ///< The call `correlation` has the Detail `count`, whose value is `bytes`.
  Site,        ///< The call `correlation` was made from the stack `name`. `count` is 1 if it allocates.
  HostName,    ///< The thread or the process `place` is called `name`.
  Status,      ///< The process has the ProcessStatus `count`, with the message `name`.
  StreamName,  ///< The stream `place` is called `name`.
  Machine,     ///< The process runs on the machine `name`.
};

enum class ProcessStatus : std::uint8_t {
  Tracing,
  Refused,    ///< CUPTI could not be used.
  Displaced,  ///< Another profiler took its records.
  Ended,
  TimeIsUp,      ///< It went on, but the recording was over.
  NoMigrations,  ///< It uses managed memory, and CUPTI refused to trace its pages.
};

/// One fact in the spool, as it lies there. Times are on the tracer's clock, where 0 means "not timed".
struct Record {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Bytes bytes = unknown_bytes;
  Place place{};
  std::uint32_t correlation = 0;
  std::uint32_t name = 0;  ///< From SpoolWriter::name; 0 is the empty name.
  std::uint32_t count = 1;
  RecordType type = RecordType::Event;
  EventKind kind = EventKind::Call;
  MemoryKind source = MemoryKind::Unknown;
  MemoryKind target = MemoryKind::Unknown;
};
static_assert(sizeof(Record) == 56 && std::has_unique_object_representations_v<Record>);

/// Each half is one more than a device's number, so that 0 stands for none.
constexpr std::uint32_t peer_ends(std::uint32_t from_device, std::uint32_t to_device) {
  return (from_device + 1) << 16U | ((to_device + 1) & 0xFFFFU);
}

inline Record status_record(ProcessStatus status, std::uint32_t message = 0) {
  return {.name = message, .count = static_cast<std::uint32_t>(status), .type = RecordType::Status};
}

inline Record detail_record(std::uint32_t process, std::uint32_t correlation, Detail key,
                            std::int64_t value) {
  return {.bytes = value,
          .place = {.process = process},
          .correlation = correlation,
          .count = static_cast<std::uint32_t>(key),
          .type = RecordType::CallDetail};
}

}  // namespace copyscope
