#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

// A standing thread that does what is posted to it, in order.
class HostThread {
 public:
  ~HostThread() {
    post(nullptr);
    thread_.join();
  }

  void post(std::function<void()> job) {
    std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    changed_.notify_all();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return jobs_.empty(); });
  }

 private:
  void serve() {
    for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
      changed_.wait(lock, [&] { return !jobs_.empty(); });
      const std::function<void()>& job = jobs_.front();
      if (!job) return;
      lock.unlock();
      job();
      lock.lock();
      jobs_.pop_front();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::thread thread_{&HostThread::serve, this};
};
