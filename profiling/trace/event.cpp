#include "profiling/trace/event.h"

#include <array>

#include "profiling/base/text.h"
#include "profiling/trace/calls.h"

namespace copyscope {

std::string_view name_of(EventKind kind) {
  constexpr std::array<std::string_view, event_kind_count> names{
      "upload", "download", "device copy", "host copy", "peer copy", "kernel",
      "memset", "call",     "sync",        "overhead",  "host work", "range"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string plain_call_name(std::string_view name) {
  while (name.starts_with('_')) name.remove_prefix(1);
  return std::string(name.substr(0, name.find('_')));
}

EventKind call_kind(std::string_view name) {
  return traits_of(name).syncs() ? EventKind::Sync : EventKind::Call;
}

std::string_view range_stem(std::string_view name) {
  const std::size_t counter = name.find_last_not_of("0123456789");
  if (counter != std::string_view::npos && counter > 0 && name[counter] == '#')
    return name.substr(0, counter);
  return name.substr(0, std::min(name.find(", seq = "), name.find(", op_id = ")));
}

bool names_range(std::string_view wanted, std::string_view name) {
  return same_name(wanted, name) || same_name(wanted, range_stem(name));
}

bool is_collective(std::string_view kernel) {
  for (const std::string_view start : {"void ", "(anonymous namespace)::"}) {
    if (kernel.starts_with(start)) kernel.remove_prefix(start.size());
  }
  // A mangled name has the length of the plain one before it.
  if (kernel.starts_with("_Z"))
    kernel.remove_prefix(std::min(kernel.size(), kernel.find_first_not_of("0123456789", 2)));
  return kernel.starts_with("nccl") || kernel.starts_with("rccl") || kernel.starts_with("msccl");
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
