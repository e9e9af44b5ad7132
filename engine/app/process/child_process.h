#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace copyscope {

/// Its path, if it is on the PATH, and otherwise nothing.
std::string find_program(const std::string& name);

/// A program that we talk to through its stdin and stdout. No shell is involved. It is killed when this is
/// destroyed. For one thread at a time.
class ChildProcess {
 public:
  enum class Role {
    Worker,
    /// As ssh or srun: Ctrl-C is ours to handle, and it gets a moment to end what it has started.
    Launcher,
  };
  /// The program's path, then its arguments. Throws an Error if it cannot be started.
  explicit ChildProcess(const std::vector<std::string>& command, Role role = Role::Worker);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Queues bytes for its stdin. They are written during `read`, so this never blocks.
  void send(std::string_view bytes);
  /// Whether all that was queued has been written.
  bool has_sent_all() const;
  /// What it wrote to stdout within `patience`, which may be nothing; no value once it has closed stdout.
  std::optional<std::string> read(std::chrono::milliseconds patience);
  /// The last few lines of its stderr.
  std::string_view last_errors() const;
  /// Ends it, and says how it ended, as in "crashed (Segmentation fault)", with the last of its stderr.
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace copyscope
