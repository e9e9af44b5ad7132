#pragma once

#include <QElapsedTimer>
#include <QString>
#include <functional>
#include <memory>
#include <vector>

#include "profiling/base/task.h"

namespace copyscope {

/// Work that runs off the window's thread, and whose result comes back on it. A result is dropped if the Job
/// has been started again, cancelled or destroyed since, so a slow old answer never replaces a new one.
class Job {
 public:
  using OnError = std::function<void(const QString& message)>;
  enum class Unwanted {
    Stops,
    Finishes,  ///< For work that writes a file: only the user can stop it.
  };

  /// A job with a title is shown, with its progress and a way to cancel it, once it has taken a moment.
  explicit Job(QString title = {}, Unwanted unwanted = Unwanted::Stops)
      : title_(std::move(title)), unwanted_(unwanted) {}
  ~Job() { cancel(); }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// `work` takes a Task, and must own whatever else it touches. `on_error` gets no message if the user
  /// cancelled.
  template <class Work, class OnResult>
  void start(Work work, OnResult on_result, OnError on_error) {
    start_erased(
        [work = std::move(work),
         on_result = std::move(on_result)](const Task& task) -> std::function<void()> {
          return [on_result, result = std::make_shared<decltype(work(task))>(work(task))] {
            on_result(std::move(*result));
          };
        },
        std::move(on_error));
  }

  /// Drops the result, and calls nothing back.
  void cancel();
  /// The user's Cancel. `on_error` is called at once, as some work looks at its task seldom or never. A job
  /// that `Finishes` is only asked to stop, as it alone knows whether its file was written.
  void interrupt();
  bool running() const { return ticket_ != nullptr; }

  /// The titled jobs that are running, the oldest first.
  static const std::vector<Job*>& under_way();
  const QString& title() const { return title_; }
  qint64 milliseconds() const { return clock_.elapsed(); }
  /// From 0 to 1. It stays 0 for work that does not say.
  double done() const { return task_.done(); }

 private:
  void start_erased(std::function<std::function<void()>(const Task&)> work, OnError on_error);

  QString title_;
  Unwanted unwanted_;
  Task task_;
  QElapsedTimer clock_;
  OnError on_error_;
  /// Only the newest start holds a ticket that is still alive.
  std::shared_ptr<bool> ticket_;
};

/// What a panel shows in place of a job's result, for the message that `on_error` got.
inline QString failure_text(const QString& message) {
  return message.isEmpty() ? "That was cancelled." : message;
}

}  // namespace copyscope
