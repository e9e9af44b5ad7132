// Whether a machine can spare the buffers of a run.
#pragma once

#include <filesystem>

#include "engine/experiment/format/plan.h"

namespace copyscope {

struct Footprint {
  Bytes host = 0;
  Bytes device = 0;

  void add(const PlanBuffer& buffer);
};

/// Host memory that can be had without swapping, within the limits of this process's control groups. `root`
/// holds /proc and /sys.
Bytes available_host_memory(const std::filesystem::path& root = "/");

/// What can be taken while the desktop, and CUPTI's own buffers on the device, still have room.
Footprint spare_memory(Footprint free, bool is_integrated);

/// A message if `needed` is more than `spare`, and otherwise nothing. An integrated GPU has no memory of its
/// own, so all buffers then come out of the host's.
std::string lack_of_memory(Footprint needed, Footprint spare, bool is_integrated);

}  // namespace copyscope
