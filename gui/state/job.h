#pragma once

#include <QString>
#include <functional>
#include <memory>

namespace copyscope {

/// Work that runs off the window's thread, and whose result comes back on it. A result is dropped if the Job
/// has been started again, cancelled or destroyed since, so a slow old answer never replaces a new one.
class Job {
 public:
  using OnError = std::function<void(const QString& message)>;

  /// `work` must own whatever it touches.
  template <class Work, class OnResult>
  void start(Work work, OnResult on_result, OnError on_error) {
    start_erased(
        [work = std::move(work), on_result = std::move(on_result)]() -> std::function<void()> {
          return [on_result, result = std::make_shared<decltype(work())>(work())] {
            on_result(std::move(*result));
          };
        },
        std::move(on_error));
  }

  void cancel() { ticket_.reset(); }
  bool running() const { return ticket_ != nullptr; }

 private:
  void start_erased(std::function<std::function<void()>()> work, OnError on_error);

  /// Only the newest start holds a ticket that is still alive.
  std::shared_ptr<bool> ticket_;
};

}  // namespace copyscope
