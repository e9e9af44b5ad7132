// How `copyscope record` tells the injected library what to do: through the environment, which the program's
// children inherit.
#pragma once

#include <cstdlib>
#include <string>

namespace copyscope::inject_variable {

/// Each process adds a spool to this folder. Without it the library does nothing.
constexpr const char* folder = "COPYSCOPE_RECORD_FOLDER";
/// Nanoseconds of the real-time clock.
constexpr const char* from = "COPYSCOPE_RECORD_FROM";
constexpr const char* until = "COPYSCOPE_RECORD_UNTIL";
constexpr const char* range = "COPYSCOPE_RECORD_RANGE";
/// Each is on unless it is missing or empty.
constexpr const char* arguments = "COPYSCOPE_RECORD_ARGUMENTS";
constexpr const char* stacks = "COPYSCOPE_RECORD_STACKS";
constexpr const char* hash = "COPYSCOPE_RECORD_HASH";

/// The rank that torchrun, MPI or Slurm gave this process. Empty if none did.
inline std::string launchers_rank() {
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    const std::string rank = value == nullptr ? "" : value;
    if (!rank.empty() && rank.find_first_not_of("0123456789") == std::string::npos) return rank;
  }
  return "";
}

}  // namespace copyscope::inject_variable
