// Where the processes of an Nsight Systems export ran: on which machine and GPUs, and as which ranks.
#pragma once

#include "profiling/formats/imported.h"
#include "profiling/formats/profiler_tables.h"

namespace copyscope {

/// The process in one of Nsight's global ids of a process or a thread.
constexpr std::uint32_t nsight_process(std::int64_t global_id) {
  return static_cast<std::uint32_t>(global_id >> 24 & 0xFFFFFF);
}

/// `processes` are those that have GPU work. Of the captured environment, only the rank is kept.
void read_nsight_identities(ProfilerTables& tables, const std::set<std::uint32_t>& processes, Import& import);

}  // namespace copyscope
