#include "engine/experiment/format/memory_budget.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "profiling/base/cgroups.h"
#include "profiling/base/files.h"

namespace copyscope {
namespace {

/// The file in which each version of control groups keeps a group's limit, and its key for the memory that
/// cannot be reclaimed.
constexpr std::array group_limits{std::pair("memory.limit_in_bytes", "total_rss"),
                                  std::pair("memory.max", "anon")};

}  // namespace

void Footprint::add(const PlanBuffer& buffer) {
  if (!buffer.used || buffer.on_peer) return;
  if (!buffer.on_device()) host += buffer.size;
  // Managed memory that outgrows the device can hang it, so it gets a wide margin.
  if (!buffer.on_host()) device += buffer.memory == Memory::Managed ? 2 * buffer.size : buffer.size;
}

Bytes available_host_memory(const std::filesystem::path& root) {
  Bytes available = read_system_number(root / "proc/meminfo", "MemAvailable:").value_or(tebibyte) * kibibyte;
  // A container or a batch job is killed at its group's limit, or at that of any group above it.
  for (const std::filesystem::path folder : cgroup_folders(root)) {
    for (const auto& [limit_file, used_key] : group_limits) {
      if (const auto limit = read_system_number(folder / limit_file))
        available =
            std::min(available, *limit - read_system_number(folder / "memory.stat", used_key).value_or(0));
    }
  }
  return std::max<Bytes>(0, available);
}

Footprint spare_memory(Footprint free, bool is_integrated) {
  constexpr Bytes device_reserve = 256 * mebibyte;
  const Bytes of_host = free.host / 5 * 4;
  // What CUDA calls free on an integrated GPU leaves out the page cache, which the system would give up.
  return {of_host, is_integrated ? 0 : std::max<Bytes>(0, free.device - device_reserve)};
}

std::string lack_of_memory(Footprint needed, Footprint spare, bool is_integrated) {
  const auto lack = [](std::string_view where, Bytes wanted, Bytes room) {
    return wanted <= room
               ? ""
               : fmt::format("Out of {}: the buffers need {}, and {} can be spared. Make them smaller.",
                             where, format_size(wanted), format_size(room));
  };
  if (is_integrated)
    return lack("the memory that the host and the GPU share", needed.host + needed.device,
                spare.host + spare.device);
  const std::string on_device = lack("device memory", needed.device, spare.device);
  return on_device.empty() ? lack("host memory", needed.host, spare.host) : on_device;
}

}  // namespace copyscope
