#pragma once

#include "engine/protocol/messages.h"

namespace copyscope {

/// The GPUs that CUDA can use or, if there are none, why. Makes no context.
Hello describe_devices();

/// What NVML, if it is there, and the system say of a GPU and of the CPU numbered `cpu`.
LinkState read_link_state(int device, int cpu);

/// Host memory that can be had without swapping, within the limit of this process's control group.
Bytes available_host_memory();

}  // namespace copyscope
