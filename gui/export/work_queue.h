#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace copyscope {

/// Runs work on one thread of its own, in the order in which it was added. Work that has not started when the
/// queue is destroyed is dropped.
class WorkQueue {
 public:
  /// The future gives what `work` returns or throws. The queue lets go of `work` once it has run.
  template <class Work>
  auto add(Work work) {
    std::packaged_task task([work = std::move(work)]() mutable { return Work(std::move(work))(); });
    auto result = task.get_future().share();
    {
      const std::scoped_lock lock(mutex_);
      waiting_.emplace_back(std::move(task));
    }
    has_work_.notify_one();
    return result;
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<void()> next = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      next();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::packaged_task<void()>> waiting_;
  std::jthread thread_{
      [this](const std::stop_token& stop) { serve(stop); }};  ///< Last, so that it is joined first.
};

}  // namespace copyscope
