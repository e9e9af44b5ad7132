// The use case behind `copyscope record` and the window's "Record program".
#pragma once

#include <chrono>
#include <filesystem>

#include "engine/app/process/remote_link.h"
#include "engine/app/session/session.h"
#include "profiling/base/files.h"

namespace copyscope {

struct RecordRequest {
  std::vector<std::string> command{};  ///< No shell is involved.
  std::string name{};                  ///< Of the run. By default it is what name_without_secrets gives.
  std::string directory{};             ///< By default ours.
  Nanoseconds delay = 0;
  std::optional<Nanoseconds> duration{};
  std::string range{};
  bool arguments = false;
  bool stacks = false;
  bool hash = false;
  /// If this is given, the program's output goes there and it gets no input. Otherwise it has our terminal.
  std::string log{};
  std::string error_log{};                         ///< With `log`, keeps its stderr apart.
  std::map<std::string, std::string> variables{};  ///< More for its environment, on this machine only.
  Launcher via{};
  std::optional<Nanoseconds> timeout{};  ///< For the launcher.
};

/// A delay or a duration, in which a bare number is seconds. Throws an Error that starts with `what`.
Nanoseconds parse_recording_time(const char* what, const std::string& text);

/// A command line can hold tokens and passwords, and a session is often passed on. So this keeps only the
/// program's name and, of its arguments, numbers and the base names of files that exist in `directory`.
std::string name_without_secrets(const std::vector<std::string>& command,
                                 const std::filesystem::path& directory);

/// Where a recorded program's processes write. Until `discard` says that the records are safe elsewhere, they
/// outlast this object and the program, whatever fails.
class SpoolFolder {
 public:
  /// Its name starts with `prefix`.
  explicit SpoolFolder(const std::string& prefix = std::filesystem::temp_directory_path() /
                                                   "copyscope-recording-");
  ~SpoolFolder();
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;

  const std::filesystem::path& path() const { return folder_.path(); }
  void discard() const;
  /// A sentence that names the folder. Empty if it holds nothing.
  std::string where_kept() const;

 private:
  TemporaryFolder folder_;
};

/// An unmodified program, running with our library injected. For one thread at a time.
class Recording {
 public:
  virtual ~Recording() = default;

  /// To the program or, if it has a log or is remote, to all its processes.
  virtual void signal(int number) = 0;
  /// Its exit code, with 128 added to a signal's number as a shell does. It comes once the program has ended,
  /// and so have the processes that it left running with the recorder in them.
  virtual std::optional<int> exit_code() = 0;
  /// Whether only such processes have held the exit code back for some seconds.
  virtual bool is_outlived() const { return false; }
  /// From now on they do not hold it back. A signal that ends programs has this effect too.
  virtual void stop_waiting() {}
  /// Once it has ended. Throws an Error if a remote one could not be started, or its connection was lost.
  virtual Sweep result(const Task& task) const = 0;
};

/// On this machine, its processes write to `folder`, which must exist. Throws an Error if it cannot be
/// started.
std::unique_ptr<Recording> start_recording(RecordRequest request, std::filesystem::path folder);

class RecordedProgram : public Recording {
 public:
  RecordedProgram(RecordRequest request, std::filesystem::path folder);

  void signal(int number) override;
  std::optional<int> exit_code() override;
  bool is_outlived() const override { return is_outlived_; }
  void stop_waiting() override { waits_for_survivors_ = false; }
  Sweep result(const Task& task) const override;

 private:
  RecordRequest request_;
  std::filesystem::path folder_;
  std::string other_profiler_;
  int pid_ = 0;
  std::optional<int> status_;
  std::string started_;
  std::chrono::steady_clock::time_point start_;
  Nanoseconds time_ = 0;
  int survivors_ = 0;  ///< The processes that the program has left running.
  bool waits_for_survivors_ = true;
  bool is_outlived_ = false;
  bool is_over_ = false;
};

}  // namespace copyscope
