#include "profiling/trace/event.h"

#include <array>

namespace copyscope {

std::string_view name_of(EventKind kind) {
  constexpr std::array<std::string_view, event_kind_count> names{
      "upload", "download", "device copy", "host copy", "peer copy", "kernel",
      "memset", "call",     "sync",        "overhead",  "host work", "range"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(StreamOrder order) {
  constexpr std::array<std::string_view, stream_order_count> names{"non-blocking", "blocking", "legacy"};
  return names.at(static_cast<std::size_t>(order));
}

std::string_view name_of(MemoryKind kind) {
  constexpr std::array<std::string_view, memory_kind_count> names{"unknown", "pageable", "pinned",
                                                                  "device",  "array",    "managed"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace copyscope
