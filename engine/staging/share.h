// How much of the machine one process may use, given its affinity, its cgroups and the other ranks of its
// job.
#pragma once

#include <functional>
#include <string>

#include "profiling/base/units.h"

namespace copyscope::staging {

struct Machine {
  int cores = 1;
  int cores_in_affinity = 1;
  Bytes memory = 0;
  /// The folder that holds proc and sys, with no slash at its end.
  std::string root;
  /// Reads an environment variable, as getenv does.
  std::function<const char*(const char*)> variable;
};
/// The affinity is that of the calling thread, which the threads that it starts inherit.
Machine this_machine();

struct Share {
  int cores = 1;
  Bytes memory = 0;
};
Share share_of(const Machine& machine);

}  // namespace copyscope::staging
