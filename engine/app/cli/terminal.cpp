#include "engine/app/cli/terminal.h"

#include <iostream>

#include <fmt/core.h>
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

void tell(std::string_view message) {
  if (!trim(message).empty()) std::cerr << printable(trim(message)) << '\n';
}

}  // namespace copyscope
