#include "gui/state/job.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace copyscope {

void Job::start_erased(std::function<std::function<void()>()> work, OnError on_error) {
  ticket_ = std::make_shared<bool>();
  // A job may only be waiting, for a worker or a disk, and must not hold up the others on a small machine.
  constexpr int fewest_threads = 4;
  QThreadPool* pool = QThreadPool::globalInstance();
  pool->setMaxThreadCount(std::max(pool->maxThreadCount(), fewest_threads));
  pool->start([this, ticket = std::weak_ptr(ticket_), work = std::move(work), on_error = std::move(on_error),
               application = qApp] {
    if (ticket.expired()) return;
    std::function<void()> deliver;
    try {
      deliver = work();
    } catch (const std::exception& error) {
      deliver = [on_error, message = QString::fromUtf8(error.what())] { on_error(message); };
    }
    QMetaObject::invokeMethod(
        application,
        [this, ticket, deliver] {
          if (ticket.expired()) return;
          ticket_.reset();
          deliver();
        },
        Qt::QueuedConnection);
  });
}

}  // namespace copyscope
