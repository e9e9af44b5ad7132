#pragma once

#include <functional>
#include <stop_token>

#include "engine/protocol/messages.h"
#include "engine/run/child_process.h"
#include "profiling/base/error.h"
#include "profiling/spool/reader.h"

namespace copyscope {

/// The worker is gone or of no more use. `code` is that of the run's diagnostic.
class WorkerLost : public Error {
 public:
  WorkerLost(const char* code, const std::string& message)
      : Error(Failure::RunFailed, message), code_(code) {}
  const char* code() const { return code_; }

 private:
  const char* code_;
};

/// The parent's end of one worker process. Everything here throws WorkerLost if the worker dies, or is silent
/// for longer than `patience`, and Stopped if `stop` is triggered.
class WorkerLink {
 public:
  /// Starts the worker and waits for its Hello.
  WorkerLink(const std::vector<std::string>& command, Nanoseconds patience, const std::stop_token& stop);

  const Hello& hello() const { return hello_; }
  Result ask(const Request& request, Nanoseconds patience, const std::stop_token& stop,
             const std::function<void(const Progress&)>& on_progress);
  /// The records that came with the last result.
  Trace take_trace() { return spool_.take_trace(); }

 private:
  WorkerMessage receive(Nanoseconds patience, const std::stop_token& stop);

  ChildProcess process_;
  BlockReader blocks_;
  TraceBuilder builder_;
  SpoolReader spool_{builder_};
  Hello hello_;
};

}  // namespace copyscope
