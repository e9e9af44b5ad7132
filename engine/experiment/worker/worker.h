#pragma once

#include <chrono>

#include "engine/experiment/format/check.h"
#include "engine/experiment/protocol/messages.h"
#include "engine/experiment/worker/executor.h"
#include "profiling/spool/writer.h"

namespace copyscope {

/// Answers requests, either with timed passes or with one traced pass; a process never does both, as tracing
/// slows CUDA calls even after it is switched off.
class Worker {
 public:
  /// Sends the Hello. `spool` must last until the process ends.
  Worker(SpoolWriter& spool, bool traced);

  /// Sends the Result. Returns whether this process can take another request.
  bool serve(const Request& request);

 private:
  Result run_point(const Request& request);
  Nanoseconds fresh_pass(Executor& executor);
  Nanoseconds warm_up(Executor& executor, Nanoseconds first_pass);
  std::vector<Nanoseconds> time_passes(Executor& executor);
  Nanoseconds trace_typical_pass(Executor& executor, const Plan& plan);
  Nanoseconds trace_pass(Executor& executor, const Plan& plan);
  void report(const char* activity);

  SpoolWriter& spool_;
  bool traced_;
  Hello hello_;
  std::string yaml_;
  CheckedExperiment experiment_;
  Workspace workspace_;
  bool quick_ = false;  ///< As the request in hand says.
  std::size_t most_warm_ups_ = 0;
  bool warmed_up_ = false;
  bool records_migrations_ = false;
  const char* last_activity_ = nullptr;
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace copyscope
