// What long commands need of a terminal.
#pragma once

#include <stop_token>
#include <string>
#include <thread>

namespace copyscope {

/// Progress on stderr: a bar that redraws itself on a terminal, and a line for each item elsewhere.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(std::size_t done, std::string_view item, std::string_view activity);

 private:
  std::size_t total_;
  bool on_terminal_;
  std::size_t lines_ = 0;
};

/// While one lives, Ctrl-C and SIGTERM trigger its token, so that finished work can be saved. A second Ctrl-C
/// ends the program at once.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace copyscope
