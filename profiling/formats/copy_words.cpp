#include "profiling/formats/copy_words.h"

#include <algorithm>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// CUpti_ActivityMemcpyKind, and then the numbers that Nsight Systems adds for page migrations.
enum class CopyKindNumber : std::int64_t {
  HostToDevice = 1,
  DeviceToHost = 2,
  HostToArray = 3,
  ArrayToHost = 4,
  HostToHost = 9,
  PeerToPeer = 10,
  PagesToDevice = 11,
  PagesToHost = 12,
  PagesToPeer = 13,
};

}  // namespace

bool is_migration_kind(std::int64_t copy_kind) {
  return static_cast<CopyKindNumber>(copy_kind) >= CopyKindNumber::PagesToDevice;
}

EventKind direction_of_copy_kind(std::int64_t copy_kind) {
  using enum CopyKindNumber;
  switch (static_cast<CopyKindNumber>(copy_kind)) {
    case HostToDevice:
    case HostToArray:
    case PagesToDevice: return EventKind::Upload;
    case DeviceToHost:
    case ArrayToHost:
    case PagesToHost: return EventKind::Download;
    case HostToHost: return EventKind::HostCopy;
    case PeerToPeer:
    case PagesToPeer: return EventKind::PeerCopy;
    default: return EventKind::DeviceCopy;
  }
}

EventKind direction_in_name(std::string_view name) {
  std::string letters = lower(name);
  std::erase(letters, '-');
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return letters.find(word) != std::string::npos; });
  };
  if (has({"htod", "htoa", "h2d", "hosttodevice", "hosttoarray"})) return EventKind::Upload;
  if (has({"dtoh", "atoh", "d2h", "devicetohost", "arraytohost"})) return EventKind::Download;
  if (has({"htoh", "h2h", "hosttohost"})) return EventKind::HostCopy;
  if (has({"ptop", "p2p", "peertopeer"})) return EventKind::PeerCopy;
  return EventKind::DeviceCopy;
}

MemoryKind memory_in_name(std::string_view name) {
  const std::string letters = lower(name);
  for (int kind = 1; kind < memory_kind_count; ++kind) {
    if (letters.find(name_of(static_cast<MemoryKind>(kind))) != std::string::npos)
      return static_cast<MemoryKind>(kind);
  }
  return MemoryKind::Unknown;
}

void set_peer_ends(Event& copy, std::uint32_t from_device, std::uint32_t to_device) {
  if (copy.kind == EventKind::DeviceCopy && from_device != to_device && from_device != none &&
      to_device != none)
    copy.kind = EventKind::PeerCopy;
  if (copy.kind != EventKind::PeerCopy) return;
  copy.from_device = from_device;
  copy.to_device = to_device;
}

std::optional<StreamOrder> order_of_stream_flag(std::int64_t flag) {
  constexpr std::int64_t default_flags = 1;
  constexpr std::int64_t null_stream = 3;
  if (flag <= 0) return std::nullopt;
  if (flag == default_flags) return StreamOrder::Blocking;
  return flag == null_stream ? StreamOrder::Legacy : StreamOrder::NonBlocking;
}

}  // namespace copyscope
