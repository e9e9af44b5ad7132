#include "engine/app/cli/terminal.h"

#include <algorithm>
#include <array>
#include <iostream>

#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "engine/app/use_cases/terminal_progress.h"
#include "profiling/base/text.h"

namespace copyscope {

ProgressBar::ProgressBar(std::size_t total) : total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) clear_progress();
}

void ProgressBar::show(std::size_t done, std::string_view item, std::string_view activity) {
  if (!on_terminal_) {
    if (done >= lines_) std::cerr << printable(fmt::format("[{}/{}] {}\n", done + 1, total_, item));
    lines_ = done + 1;
    return;
  }
  draw_progress(static_cast<double>(done) / static_cast<double>(total_),
                fmt::format("{}/{}  {}: {}", done, total_, item, activity));
}

void ProgressBar::show_share(double done, std::string_view activity) const {
  if (on_terminal_) draw_progress(done, activity);
}

void tell(std::string_view message) {
  if (!trim(message).empty()) std::cerr << printable(trim(message)) << '\n';
}

bool ask_yes_or_no(std::string_view question, const std::stop_token& stop) {
  // A job in the background would be suspended if it read from its terminal.
  if (isatty(STDERR_FILENO) == 0 || tcgetpgrp(STDIN_FILENO) != getpgrp()) return false;
  tcflush(STDIN_FILENO, TCIFLUSH);  // What was typed before the question does not answer it.
  std::cerr << printable(question) << " [y/N] ";
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; !stop.stop_requested();) {
    if (poll(&input, 1, 100) <= 0) continue;
    std::array<char, 256> line{};
    const auto size =
        static_cast<std::size_t>(std::max<ssize_t>(0, read(input.fd, line.data(), line.size())));
    const std::string answer = lower(trim({line.data(), size}));
    return answer == "y" || answer == "yes";
  }
  return false;
}

}  // namespace copyscope
