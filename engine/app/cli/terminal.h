// What long commands need of a terminal.
#pragma once

#include <string>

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

/// Prints a message on stderr, with a line end. An empty one prints nothing.
void tell(std::string_view message);

}  // namespace copyscope
