// What one thing that happened looks like, whatever its source. The enums' numbers are stored in files.
#pragma once

#include <cstdint>
#include <string_view>

#include "profiling/base/units.h"

namespace copyscope {

enum class EventKind : std::uint8_t {
  Upload,
  Download,
  DeviceCopy,
  HostCopy,
  PeerCopy,
  Kernel,
  Memset,
  Call,      ///< A CUDA call on a host thread.
  Sync,      ///< A call in which the host waits for the GPU.
  Overhead,  ///< Time that the driver or the tracer took for itself.
  HostWork,  ///< An experiment's own work on the CPU.
};
constexpr int event_kind_count = 11;

enum class MemoryKind : std::uint8_t { Unknown, Pageable, Pinned, Device, Array, Managed };
constexpr int memory_kind_count = 6;

/// Stands for a missing number: no event, no stream, no chunk.
constexpr std::uint32_t none = 0xFFFFFFFF;
constexpr Bytes unknown_bytes = -1;

/// An index into a Trace.
using EventId = std::uint32_t;
/// An index into a Trace's names. 0 is the empty name.
using NameId = std::uint32_t;

/// Where an event took place. GPU work has a device and a stream; a call has a thread.
struct Place {
  std::uint32_t process = 0;
  std::uint32_t thread = none;
  std::uint32_t device = none;
  std::uint32_t stream = none;

  auto operator<=>(const Place&) const = default;
};

struct Event {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Bytes bytes = unknown_bytes;
  Place place{};
  NameId name = 0;             ///< Of the kernel or the call.
  NameId step = 0;             ///< The experiment's step that caused it.
  std::uint32_t chunk = none;  ///< That step's slice, from 0.
  std::uint32_t merged = 0;    ///< How many more copies of a batch the driver put in this record.
  EventKind kind = EventKind::Call;
  MemoryKind source = MemoryKind::Unknown;
  MemoryKind target = MemoryKind::Unknown;

  Nanoseconds duration() const { return end - start; }
};

constexpr bool is_copy(EventKind kind) {
  return kind <= EventKind::PeerCopy;
}
constexpr bool is_transfer(EventKind kind) {
  return kind <= EventKind::Download;
}
constexpr bool is_gpu_work(EventKind kind) {
  return kind <= EventKind::Memset;
}
constexpr bool is_call(EventKind kind) {
  return kind == EventKind::Call || kind == EventKind::Sync;
}

std::string_view name_of(EventKind kind);   ///< "upload", "device copy"
std::string_view name_of(MemoryKind kind);  ///< "pinned"

}  // namespace copyscope
