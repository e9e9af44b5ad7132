// What Ctrl-C, SIGTERM and a closed terminal do to our programs. Any thread may use what is declared here.
#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <stop_token>

namespace copyscope {

/// Call it first in `main`. From then on those signals still end the program, but only after its temporary
/// files are removed.
void handle_interrupts();
/// Undoes that, before this process turns into a program of the user's.
void restore_inherited_signals();

/// Calls `create`, which makes a file or a folder and returns its path. That path is removed if a signal ends
/// the program before `forget_temporary`.
std::filesystem::path create_temporary(const std::function<std::filesystem::path()>& create);
void forget_temporary(const std::filesystem::path& path);

/// Guards work whose results must be saved. While one lives, a signal only triggers its token, and writing to
/// a closed pipe only fails. A second Ctrl-C ends the program. There may be one guard at a time.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  sighandler_t on_closed_pipe_;
};

/// While one lives, a signal that would end the program waits. Results are saved under one.
class InterruptsHeld {
 public:
  InterruptsHeld();
  ~InterruptsHeld();
  InterruptsHeld(const InterruptsHeld&) = delete;
  InterruptsHeld& operator=(const InterruptsHeld&) = delete;
};

}  // namespace copyscope
