#pragma once

#include <atomic>
#include <memory>

#include "profiling/base/error.h"

namespace copyscope {

/// How long work tells its progress and learns that it is no longer wanted. Copies share one state, and any
/// thread may use them. One that is made by default is watched by nobody.
class Task {
 public:
  static Task watched() {
    Task task;
    task.state_ = std::make_shared<State>();
    return task;
  }

  /// Says that a share of this task is done. Throws Stopped once it is cancelled.
  void reach(double share) const {
    if (!state_) return;
    if (state_->cancelled) throw Stopped();
    if (const double done = from_ + share * (to_ - from_); done > state_->done) state_->done = done;
  }

  /// As reach, for a loop. It does nothing on most rounds.
  void reach(std::size_t round, std::size_t rounds) const {
    constexpr std::size_t stride = 1 << 16;
    if (round % stride == 0) reach(static_cast<double>(round) / static_cast<double>(rounds));
  }

  /// The task that is the stretch of this one between two shares.
  Task part(double from, double to) const {
    Task task = *this;
    task.from_ = from_ + from * (to_ - from_);
    task.to_ = from_ + to * (to_ - from_);
    return task;
  }

  double done() const { return state_ ? state_->done.load() : 0; }
  void cancel() const {
    if (state_) state_->cancelled = true;
  }

 private:
  struct State {
    std::atomic<double> done = 0;
    std::atomic<bool> cancelled = false;
  };

  std::shared_ptr<State> state_;
  double from_ = 0;
  double to_ = 1;
};

}  // namespace copyscope
