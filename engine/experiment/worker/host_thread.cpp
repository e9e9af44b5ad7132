#include "engine/experiment/worker/host_thread.h"

#include <utility>

#include "engine/experiment/worker/handles.h"

namespace copyscope {

HostThread::HostThread() : thread_([this](const std::stop_token& stop) { serve(stop); }) {
  int device = 0;
  check(cudaGetDevice(&device), "name its GPU");
  post([device] { check(cudaSetDevice(device), "use the GPU"); });
  wait();
}

void HostThread::post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  changed_.notify_all();
}

void HostThread::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return tasks_.empty(); });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void HostThread::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    const std::function<void()>& task = tasks_.front();
    std::exception_ptr failure;
    lock.unlock();
    try {
      task();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    tasks_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace copyscope
