#include "gui/state/job.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace copyscope {

namespace {

/// Not Qt's global pool, which painting waits for.
QThreadPool& job_pool() {
  static QThreadPool* const pool = [] {
    // A job may only be waiting, for a worker or a disk, and must not hold up the others on a small machine.
    constexpr int fewest_threads = 4;
    auto* fresh = new QThreadPool(qApp);
    // Its jobs post to the application, so they must end before it does.
    qAddPostRoutine([] { job_pool().waitForDone(); });
    fresh->setMaxThreadCount(std::max(fresh->maxThreadCount(), fewest_threads));
    return fresh;
  }();
  return *pool;
}

std::vector<Job*>& titled_jobs() {
  static std::vector<Job*> jobs;
  return jobs;
}

}  // namespace

const std::vector<Job*>& Job::under_way() {
  return titled_jobs();
}

void Job::cancel() {
  if (unwanted_ == Unwanted::Stops) task_.cancel();
  ticket_.reset();
  std::erase(titled_jobs(), this);
}

void Job::start_erased(std::function<std::function<void()>(const Task&)> work, OnError on_error) {
  cancel();
  ticket_ = std::make_shared<bool>();
  task_ = Task::watched();
  clock_.start();
  if (!title_.isEmpty()) titled_jobs().push_back(this);
  job_pool().start([this, ticket = std::weak_ptr(ticket_), work = std::move(work),
                    on_error = std::move(on_error), task = task_, application = qApp] {
    std::function<void()> deliver;
    try {
      task.reach(0.0);
      deliver = work(task);
    } catch (const Stopped&) {
      deliver = [on_error] { on_error(""); };
    } catch (const std::exception& error) {
      deliver = [on_error, message = QString::fromUtf8(error.what())] { on_error(message); };
    }
    QMetaObject::invokeMethod(
        application,
        [this, ticket, deliver] {
          if (ticket.expired()) return;
          cancel();
          deliver();
        },
        Qt::QueuedConnection);
  });
}

}  // namespace copyscope
