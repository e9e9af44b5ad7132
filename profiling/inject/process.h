#pragma once

#include <memory>

#include "profiling/inject/call_watch.h"
#include "profiling/inject/gate.h"
#include "profiling/spool/spool_file.h"

namespace copyscope {

/// The recording of the process that this library is loaded into. It is never destroyed, and any thread may
/// call it.
class RecordedProcess {
 public:
  /// Made on first use, and again in a forked child. Null if no recording is wanted, or possible.
  static RecordedProcess* current();

  SpoolWriter& spool() { return spool_; }
  Gate& gate() { return gate_; }
  std::uint32_t id() const { return id_; }

  void start_cuda();
  void name_stream(void* stream, std::string_view name);

 private:
  explicit RecordedProcess(const std::string& file_stem);

  static void finish_at_exit();
  void on_call(const CallInProgress& call);
  void keep_flushing();
  void finish(ProcessStatus how);

  std::uint32_t id_;
  SpoolFile file_;
  SpoolWriter spool_;
  Gate gate_;
  std::unique_ptr<CallWatch> calls_;
  std::atomic<bool> tracing_ = false;
  std::timed_mutex flushing_;
  bool finished_ = false;
};

}  // namespace copyscope
