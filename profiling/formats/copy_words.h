// How NVIDIA's tools, and the profilers that are built on them, say what a copy is.
#pragma once

#include <optional>

#include "profiling/trace/event.h"

namespace copyscope {

/// From CUPTI's number for a kind of copy, or one of Nsight's for a page migration.
EventKind direction_of_copy_kind(std::int64_t copy_kind);
bool is_migration_kind(std::int64_t copy_kind);
/// From a name such as "Memcpy HtoD", "MemcpyH2D" or "[CUDA memcpy Host-to-Device]", in any letter case. A
/// name that states no direction gives a copy within the device.
EventKind direction_in_name(std::string_view name);
/// From text that has a word such as "Pageable" or "device_static" in it.
MemoryKind memory_in_name(std::string_view name);
/// Gives a copy between GPUs its two ends, which may be `none`. A device copy whose ends differ is a peer
/// copy.
void set_peer_ends(Event& copy, std::uint32_t from_device, std::uint32_t to_device);

/// From CUPTI's flag of a stream, which Nsight and nvprof both keep.
std::optional<StreamOrder> order_of_stream_flag(std::int64_t flag);

}  // namespace copyscope
