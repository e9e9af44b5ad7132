#pragma once

#include <cuda_runtime.h>

#include "engine/experiment/protocol/messages.h"

namespace copyscope {

/// The GPUs that CUDA can use or, if there are none, why. Makes no context.
Hello describe_devices();

/// What NVML, if it is there, and the system say of a GPU and of the CPU numbered `cpu`.
LinkState read_link_state(int device, int cpu);

/// Of the GPU that this thread uses.
bool device_has(cudaDeviceAttr attribute);

}  // namespace copyscope
