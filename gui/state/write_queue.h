#pragma once

#include <algorithm>
#include <future>
#include <list>

#include "gui/state/job.h"

namespace copyscope {

/// Writes files off the window's thread, in the order in which they were asked for, so that the last write to
/// a file is the one that stays. Unlike a Job that is started again, it reports how each of them ended. What
/// it has been given is written even if it is destroyed first.
class WriteQueue {
 public:
  explicit WriteQueue(QString title) : title_(std::move(title)) {}

  /// The arguments are those of Job::start.
  template <class Work, class OnResult>
  void add(Work work, OnResult on_result, Job::OnError on_error) {
    jobs_.remove_if([](const Job& job) { return !job.running(); });
    // The promise is never kept. Its future becomes ready when the work is destroyed, however that ended.
    auto turn = std::make_shared<std::promise<void>>();
    const std::shared_future<void> previous = std::exchange(last_, turn->get_future().share());
    jobs_.emplace_back(title_, Job::Unwanted::Finishes)
        .start(
            [previous, turn = std::move(turn), work = std::move(work)](const Task& task) {
              if (previous.valid()) previous.wait();
              return work(task);
            },
            std::move(on_result), std::move(on_error));
  }

  bool running() const { return std::ranges::any_of(jobs_, &Job::running); }

 private:
  QString title_;
  std::list<Job> jobs_;
  std::shared_future<void> last_;
};

}  // namespace copyscope
