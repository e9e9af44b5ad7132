#include "engine/app/use_cases/terminal_progress.h"

#include <condition_variable>
#include <iostream>
#include <mutex>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "profiling/base/text.h"

namespace copyscope {

TerminalProgress::TerminalProgress(std::string activity, const std::stop_token& stop)
    : task_(isatty(STDERR_FILENO) != 0 || stop.stop_possible() ? Task::watched() : Task()),
      cancel_on_stop_(stop, [this] { task_.cancel(); }) {
  if (isatty(STDERR_FILENO) == 0) return;
  drawer_ = std::jthread([task = task_, activity = std::move(activity)](const std::stop_token& done) {
    using std::chrono_literals::operator""ms;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    bool has_drawn = false;
    while (!stopped.wait_for(lock, done, has_drawn ? 100ms : 500ms, [&] { return done.stop_requested(); })) {
      draw_progress(task.done(), activity);
      has_drawn = true;
    }
    if (has_drawn) clear_progress();
  });
}

void draw_progress(double done, std::string_view text) {
  constexpr int bar_width = 20;
  std::string bar;
  for (int i = 1; i <= bar_width; ++i) bar += i <= bar_width * done ? "█" : "░";
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wrapped could not be redrawn.
  const int width = window.ws_col > 1 ? window.ws_col - 1 : 79;
  clear_progress();
  std::cerr << fmt::format("{:.{}}", printable(fmt::format("{} {}", bar, text)), width);
}

void clear_progress() {
  std::cerr << "\r\x1b[K";
}

}  // namespace copyscope
