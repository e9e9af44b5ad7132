#pragma once

#include "engine/app/process/block_stream.h"
#include "engine/experiment/protocol/messages.h"
#include "profiling/spool/reader.h"

namespace copyscope {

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

  BlockStream stream_;
  TraceBuilder builder_;
  SpoolReader spool_{builder_};
  Hello hello_;
};

}  // namespace copyscope
