#include "profiling/inject/sampling.h"

#include <algorithm>
#include <utility>

namespace copyscope {
namespace {

/// Device memory is read and hashed at about 3 GB/s.
Nanoseconds time_to_read(Bytes bytes) {
  return 50 * microsecond + bytes / 3;
}

/// No more is remembered of a program that never repeats itself.
constexpr std::size_t most_lines = 4096;

}  // namespace

void LookSchedule::note_look(std::uint64_t signature, Interval time) {
  constexpr Nanoseconds time_for_cost = 50;
  // CUPTI's own time for the callbacks cannot be measured from within them.
  constexpr Nanoseconds unseen_cost = microsecond / 2;
  if (known_.size() < most_lines && known_.insert(signature).second) return;
  if (batch_looks_++ == 0) batch_start_ = time.start;
  batch_cost_ += time.length() + unseen_cost;
  // A program with more lines and kernels has longer iterations.
  if (batch_looks_ < std::max<std::size_t>(32, 3 * known_.size()) && batch_cost_ < 2 * millisecond) return;
  if (const Nanoseconds paid_off = batch_start_ + time_for_cost * batch_cost_; paid_off > time.end) {
    // The callbacks are switched only every 10 ms, and cost time meanwhile, so the rests grow.
    rest_ = std::clamp(2 * rest_, 30 * millisecond, second / 4);
    rests_until_ = std::max(paid_off, time.end + rest_);
  } else {
    rest_ = 0;
  }
  batch_looks_ = 0;
  batch_cost_ = 0;
}

Nanoseconds WindowSchedule::allowance(Nanoseconds now) const {
  // The least is about a tenth of what it takes to start and end a CUDA program.
  return std::max(60 * millisecond, (now - start_ - spent_) / 9) - spent_;
}

std::optional<Interval> WindowSchedule::note_repeated_upload(std::uint64_t line, const void* target,
                                                             Bytes bytes, Nanoseconds now) {
  if (!opened_) {
    const bool is_new = lines_.size() < most_lines && !lines_.contains(line);
    if ((now < due_ && !is_new) ||
        allowance(now) < std::max(time_to_read(bytes), is_new ? 0 : cost_ + refused_))
      return std::nullopt;
    opened_ = now;
    cost_ = refused_ = calls_ = 0;
    uploads_.clear();
  }
  if (lines_.size() < most_lines) lines_.insert(line);
  calls_since_upload_ = 0;
  return ++uploads_[{line, target}] == 3 ? close(now) : std::nullopt;
}

std::optional<Interval> WindowSchedule::note_call(Nanoseconds now) {
  constexpr int longest_iteration = 1024;
  if (!opened_) return std::nullopt;
  const bool is_over =
      ++calls_since_upload_ > longest_iteration || ++calls_ > 4 * longest_iteration || allowance(now) <= 0;
  return is_over ? close(now) : std::nullopt;
}

std::optional<Interval> WindowSchedule::close(Nanoseconds now) {
  if (!opened_) return std::nullopt;
  const Interval window{*opened_, now};
  opened_.reset();
  // The gaps grow, so that a short run has several windows and a long one not thousands.
  gap_ = std::max(std::min(2 * gap_, 2 * second), 4 * (window.length() - cost_));
  due_ = now + gap_;
  return window;
}

bool WindowSchedule::may_read(Bytes bytes, Nanoseconds now) {
  if (!opened_) return false;
  if (time_to_read(bytes) <= allowance(now)) return true;
  refused_ += time_to_read(bytes);
  return false;
}

bool WindowSchedule::can_spare(Bytes bytes, Nanoseconds now) const {
  return opened_ && 2 * time_to_read(bytes) <= allowance(now);
}

void WindowSchedule::pay(Nanoseconds time) {
  spent_ += time;
  cost_ += time;
}

GraphTracing GraphSchedule::note_launch(Nanoseconds now, Nanoseconds last_other_work) {
  // The callbacks are switched on within 10 ms.
  constexpr Nanoseconds quiet_while = 25 * millisecond;
  if (++launches_ < due_) return GraphTracing::Whole;
  if (!needs_every_call(now)) due_since_ = now;
  if (last_ == GraphTracing::Nodes) return last_ = GraphTracing::DiscardedNodes;
  const bool ends_window = std::exchange(last_, GraphTracing::Whole) == GraphTracing::DiscardedNodes;
  if (!ends_window && last_other_work < due_since_)
    return last_ = now - quiet_while < due_since_ ? GraphTracing::Whole : GraphTracing::Nodes;
  due_ = (ends_window ? 4 : 2) * launches_;
  due_since_.reset();
  return ends_window ? GraphTracing::Nothing : GraphTracing::Whole;
}

bool GraphSchedule::needs_every_call(Nanoseconds now) const {
  // A graph that is not launched again must not keep the callbacks on for good.
  return due_since_ && now - *due_since_ < 2 * second;
}

}  // namespace copyscope
