#include "engine/app/cli/terminal.h"

#include <algorithm>
#include <iostream>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr const char* clear_line = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(std::size_t total) : total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::cerr << clear_line;
}

void ProgressBar::show(std::size_t done, std::string_view item, std::string_view activity) {
  if (!on_terminal_) {
    if (done >= lines_) std::cerr << printable(fmt::format("[{}/{}] {}\n", done + 1, total_, item));
    lines_ = done + 1;
    return;
  }
  constexpr std::size_t bar_width = 20;
  std::string bar;
  for (std::size_t i = 0; i < bar_width; ++i) bar += i < bar_width * done / total_ ? "█" : "░";
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wrapped could not be redrawn.
  const int width = window.ws_col > 1 ? window.ws_col - 1 : 79;
  std::cerr << clear_line
            << fmt::format("{:.{}}",
                           printable(fmt::format("{} {}/{}  {}: {}", bar, done, total_, item, activity)),
                           width);
}

void tell(std::string_view message) {
  if (!trim(message).empty()) std::cerr << printable(trim(message)) << '\n';
}

}  // namespace copyscope
