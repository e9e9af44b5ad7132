#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "profiling/base/task.h"

namespace copyscope {

/// While it lives, and once it has done so for half a second, a terminal on stderr shows how far its task has
/// come. It leaves nothing behind. Print nothing meanwhile.
class TerminalProgress {
 public:
  /// `stop` cancels the task, on a terminal or not.
  explicit TerminalProgress(std::string activity, const std::stop_token& stop = {});

  const Task& task() const { return task_; }

 private:
  Task task_;
  std::stop_callback<std::function<void()>> cancel_on_stop_;
  std::jthread drawer_;
};

/// Returns `work(task)`.
template <class Work>
auto with_progress(std::string activity, const Work& work, const std::stop_token& stop = {}) {
  const TerminalProgress progress(std::move(activity), stop);
  return work(progress.task());
}

/// Draws a bar and some text over the line that stderr is on, which must be a terminal's.
void draw_progress(double done, std::string_view text);
void clear_progress();

}  // namespace copyscope
