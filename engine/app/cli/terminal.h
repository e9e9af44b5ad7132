// What long commands need of a terminal.
#pragma once

#include <stop_token>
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
  /// For work that has no items to count. Only a terminal shows it.
  void show_share(double done, std::string_view activity) const;

 private:
  std::size_t total_;
  bool on_terminal_;
  std::size_t lines_ = 0;
};

/// Prints a message on stderr, with a line end. An empty one prints nothing.
void tell(std::string_view message);

/// Asks on stderr, and waits for a line. Only "y" or "yes", typed at a terminal before `stop`, is a yes.
bool ask_yes_or_no(std::string_view question, const std::stop_token& stop);

}  // namespace copyscope
