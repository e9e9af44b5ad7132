#include "engine/staging/share.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <sched.h>
#include <unistd.h>

#include "profiling/base/cgroups.h"

namespace copyscope::staging {
namespace {

std::string first_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

/// The number that a text starts with, or 0. A cgroup writes "no limit" as "max" or as -1.
std::int64_t leading_number(const std::string& text) {
  return std::strtoll(text.c_str(), nullptr, 10);
}

/// Counts a list such as "0-3,8".
std::int64_t cores_in_list(const std::string& list) {
  std::int64_t count = 0;
  std::istringstream ranges(list);
  for (std::string range; std::getline(ranges, range, ',');)
    count += leading_number(range.substr(range.find('-') + 1)) - leading_number(range) + 1;
  return count;
}

/// Whole cores, but at least one. Returns 0 if there is no quota.
std::int64_t cores_in_quota(std::int64_t quota, std::int64_t period) {
  return quota > 0 && period > 0 ? std::max<std::int64_t>(1, quota / period) : 0;
}

/// How many ranks torchrun, MPI or Slurm started on this machine.
std::int64_t local_ranks(const Machine& machine) {
  std::int64_t ranks = 1;
  for (const char* name : {"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                           "MV2_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"}) {
    if (const char* value = machine.variable(name)) ranks = std::max(ranks, leading_number(value));
  }
  return ranks;
}

}  // namespace

Machine this_machine() {
  const int cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t affinity{};
  return {
      .cores = cores,
      .cores_in_affinity = sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : 1,
      .memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
      .root = "",
      .variable = [](const char* name) { return std::getenv(name); }};
}

Share share_of(const Machine& machine) {
  std::int64_t cores = machine.cores;
  Bytes memory = machine.memory;
  const auto lower = [](std::int64_t& amount, std::int64_t limit) {
    if (limit > 0) amount = std::min(amount, limit);
  };
  for (const std::string& folder : cgroup_folders(machine.root)) {
    const std::string quota = first_line(folder + "/cpu.max");
    lower(cores, cores_in_quota(leading_number(quota), leading_number(quota.substr(quota.find(' ') + 1))));
    lower(cores, cores_in_quota(leading_number(first_line(folder + "/cpu.cfs_quota_us")),
                                leading_number(first_line(folder + "/cpu.cfs_period_us"))));
    for (const char* name : {"/cpuset.cpus.effective", "/cpuset.effective_cpus"})
      lower(cores, cores_in_list(first_line(folder + name)));
    for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"})
      lower(memory, leading_number(first_line(folder + name)));
  }
  // The affinity is not divided among the ranks, because a launcher that binds them gives each its own cores.
  const std::int64_t ranks = local_ranks(machine);
  return {.cores = static_cast<int>(std::clamp<std::int64_t>(cores / ranks, 1, machine.cores_in_affinity)),
          .memory = memory / ranks};
}

}  // namespace copyscope::staging
