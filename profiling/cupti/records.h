// CUPTI writes the newest layout that the loaded library knows, and layouts have only ever added fields at
// the end. So we read each record as the oldest layout of CUDA 12.4, which suits every later library too.
#pragma once

#include <cupti.h>

namespace copyscope {

using CopyActivity = CUpti_ActivityMemcpy5;
using AllocationActivity = CUpti_ActivityMemory3;
using MigrationActivity = CUpti_ActivityUnifiedMemoryCounter2;
using WaitActivity = CUpti_ActivitySynchronization;
using EventActivity = CUpti_ActivityCudaEvent;
using ContextActivity = CUpti_ActivityContext2;

/// What cuptiGetVersion gives for CUDA 12.4, and for 12.8, which brought batches of copies and the
/// GPU's own times of CUDA events.
constexpr unsigned oldest_cupti = 22;
constexpr unsigned cupti_with_batches = 26;
constexpr unsigned cupti_with_event_times = 26;

}  // namespace copyscope
