#pragma once

#include <memory>

#include "profiling/inject/gate.h"
#include "profiling/inject/stacks.h"
#include "profiling/inject/transfer_watch.h"
#include "profiling/spool/spool_file.h"

namespace copyscope {

/// The recording of the process that this library is loaded into. It is never destroyed, and any thread may
/// call it.
class RecordedProcess {
 public:
  /// Made on first use, and again in a forked child. Null if no recording is wanted.
  static RecordedProcess* current();

  SpoolWriter& spool() { return spool_; }
  Gate& gate() { return gate_; }
  std::uint32_t id() const { return id_; }

  void start_cuda();
  void name_stream(void* stream, std::string_view name);

 private:
  explicit RecordedProcess(const std::string& file_stem);

  void on_call(const CallInProgress& call);
  /// Null unless hashes are wanted, and the driver can give them.
  TransferWatch* transfers() const;
  void add_arguments(const CallInProgress& call);
  void keep_flushing();
  void finish(ProcessStatus how);

  std::uint32_t id_;
  SpoolFile file_;
  SpoolWriter spool_;
  Gate gate_;
  bool wants_arguments_;
  std::unique_ptr<StackTaker> stacks_;
  bool wants_hashes_;
  std::atomic<bool> tracing_ = false;
  std::timed_mutex flushing_;
  bool finished_ = false;
};

}  // namespace copyscope
