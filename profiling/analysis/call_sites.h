#pragma once

#include "profiling/base/task.h"
#include "profiling/structure/structure.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// The calls of one name from one place in a program or an experiment.
struct CallSite {
  std::string call{};
  std::string site{};  ///< Empty where the trace does not have it.
  std::int64_t calls = 0;
  Bytes bytes = 0;           ///< That they copied, as far as that is known.
  Bytes repeated_bytes = 0;  ///< Of uploads, what the device still had.
  Bytes resent_bytes = 0;    ///< What it had had, but not in that place any more.
  Nanoseconds host_time = 0;
  /// For calls that copy: while they or their copies ran and no kernel did. For others: while they ran and
  /// the GPU did nothing.
  Nanoseconds lost = 0;
  EventId longest = none;
};

/// Of the calls that copy, wait, allocate or free, the most time lost first. Nothing is lost before
/// `start_up`, when CUDA had started. With a `process`, it is of that one's calls and GPU work alone.
std::vector<CallSite> rank_call_sites(const Trace& trace, const Scope& scope = {}, Nanoseconds start_up = 0,
                                      const Task& task = {}, std::uint32_t process = none,
                                      const DataFlow* data = nullptr);
/// Of a structure's subject and, in a job, of its lead rank.
std::vector<CallSite> rank_call_sites(const Structure& structure, const Task& task = {});

}  // namespace copyscope
