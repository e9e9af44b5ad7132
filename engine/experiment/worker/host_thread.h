#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace copyscope {

/// A standing thread that does tasks in order, on the GPU of the thread that made it. Starting a thread for
/// each task would be timed along with it.
class HostThread {
 public:
  HostThread();

  void post(std::function<void()> task);
  /// Returns when all its tasks are done, and throws what the first to fail threw.
  void wait();

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> tasks_;  ///< The first stays here while it runs.
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace copyscope
