// A CUPTI that needs no GPU, for testing the recorder on machines that we do not have. STAND_IN holds words:
//
//   wsl            its clock is CLOCK_MONOTONIC_RAW, as cupti_activity.h says of WSL
//   no-migrations  it refuses to trace page migrations, as that header says of some platforms and devices
//   12.8           it is of that version, whose event records are timed on the GPU
#pragma once

#include <cstdint>
#include <functional>

#include "profiling/cupti/records.h"

/// What CUDA would cause. Each reports its call to the subscriber, and makes its records.
namespace stand_in {

void finish_start();
void upload();
void synchronize();
void allocate_managed();
void migrate_between_gpus();
/// `meanwhile` runs inside the call.
void make_graph(CUgraphExec graph, const std::function<void()>& meanwhile);
/// Returns how the launch is traced: 'w' as a whole, 'n' by its nodes, or 'u' if it is untraced.
char launch_graph(CUgraphExec graph);
/// As when the program starts torch.profiler.
void give_records_to_another_profiler();
/// For a stand-in for CUDA itself. `body` does what the call does, and is given its correlation number.
void report_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters, CUcontext context,
                 const std::function<void(std::uint32_t)>& body);
void report_activity(const void* activity, std::size_t size);
std::uint64_t time_now();
bool records_events();
bool times_events();

}  // namespace stand_in
