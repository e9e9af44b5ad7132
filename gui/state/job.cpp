#include "gui/state/job.h"

#include <utility>

#include "gui/state/threads.h"

namespace copyscope {

namespace {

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
  on_error_ = nullptr;
  std::erase(titled_jobs(), this);
}

void Job::interrupt() {
  task_.cancel();
  if (!running() || unwanted_ == Unwanted::Finishes) return;
  // It may destroy this job.
  const OnError on_error = std::exchange(on_error_, nullptr);
  cancel();
  on_error("");
}

void Job::start_erased(std::function<std::function<void()>(const Task&)> work, OnError on_error) {
  cancel();
  ticket_ = std::make_shared<bool>();
  task_ = Task::watched();
  clock_.start();
  on_error_ = on_error;
  if (!title_.isEmpty()) titled_jobs().push_back(this);
  run_in_background([this, ticket = std::weak_ptr(ticket_), work = std::move(work),
                     on_error = std::move(on_error), task = task_] {
    std::function<void()> deliver;
    try {
      task.reach(0.0);
      deliver = work(task);
    } catch (const Stopped&) {
      deliver = [on_error] { on_error(""); };
    } catch (const std::exception& error) {
      deliver = [on_error, message = QString::fromUtf8(error.what())] { on_error(message); };
    }
    return [this, ticket, deliver] {
      if (ticket.expired()) return;
      cancel();
      deliver();
    };
  });
}

}  // namespace copyscope
