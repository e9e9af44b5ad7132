// The use case behind `copyscope record` and the window's "Record program".
#pragma once

#include <chrono>
#include <filesystem>

#include "engine/session/session.h"

namespace copyscope {

struct RecordRequest {
  std::vector<std::string> command{};  ///< No shell is involved.
  std::string directory{};             ///< By default ours.
  Nanoseconds delay = 0;
  std::optional<Nanoseconds> duration{};
  std::string range{};
  bool arguments = false;
  bool stacks = false;
  bool hash = false;
  /// If this is given, the program's output goes there and it gets no input. Otherwise it has our terminal.
  std::string log{};
};

/// A delay or a duration, in which a bare number is seconds. Throws an Error that starts with `what`.
Nanoseconds parse_recording_time(const char* what, const std::string& text);

/// An unmodified program, running with our library injected. For one thread at a time.
class RecordedProgram {
 public:
  /// Its processes write to `folder`, which must exist. Throws an Error if it cannot be started.
  RecordedProgram(RecordRequest request, std::filesystem::path folder);

  /// To the program or, if it has a log, to all its processes.
  void signal(int number) const;
  /// Its exit code once it has ended, with 128 added to a signal's number as a shell does.
  std::optional<int> exit_code();
  /// Once it has ended.
  Sweep result(const Task& task = {}) const;

 private:
  RecordRequest request_;
  std::filesystem::path folder_;
  std::string other_profiler_;
  int pid_ = 0;
  std::optional<int> status_;
  std::string started_;
  std::chrono::steady_clock::time_point start_;
  Nanoseconds time_ = 0;
};

}  // namespace copyscope
