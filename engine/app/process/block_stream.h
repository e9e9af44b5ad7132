#pragma once

#include <functional>
#include <stop_token>

#include "engine/app/process/child_process.h"
#include "profiling/base/error.h"
#include "profiling/base/units.h"
#include "profiling/spool/block.h"

namespace copyscope {

/// The process is gone or of no more use. `code` is that of the run's diagnostic.
class WorkerLost : public Error {
 public:
  WorkerLost(const char* code, const std::string& message)
      : Error(Failure::RunFailed, message), code_(code) {}
  const char* code() const { return code_; }

 private:
  const char* code_;
};

/// A child process whose output is blocks, among which any other text is passed over.
class BlockStream {
 public:
  /// `subject` names it at the start of a sentence.
  BlockStream(const std::vector<std::string>& command, ChildProcess::Role role, std::string subject)
      : process_(command, role), subject_(std::move(subject)) {}

  ChildProcess& process() { return process_; }
  /// Throws WorkerLost if it dies, sends a damaged block or none for `patience`, and Stopped if `stop` is
  /// triggered. `meanwhile` is called several times a second.
  Block next(Nanoseconds patience, const std::stop_token& stop, const std::function<void()>& meanwhile = {});

 private:
  ChildProcess process_;
  std::string subject_;
  BlockReader blocks_;
};

}  // namespace copyscope
