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
  // A batch is paid off once this many times its cost has passed, which keeps the cost to 2%.
  constexpr Nanoseconds time_for_cost = 50;
  constexpr std::size_t fewest_in_batch = 32;
  constexpr Nanoseconds dearest_batch = 2 * millisecond;
  constexpr Nanoseconds shortest_rest = 30 * millisecond;
  constexpr Nanoseconds longest_rest = second / 4;
  // CUPTI's own time for the callbacks cannot be measured from within them.
  constexpr Nanoseconds unseen_cost = microsecond / 2;
  if (known_.size() < most_lines && known_.insert(signature).second) return;
  if (batch_looks_++ == 0) batch_start_ = time.start;
  batch_cost_ += time.length() + unseen_cost;
  // A batch should cover a few iterations, and a program with more lines and kernels has longer ones.
  if (batch_looks_ < std::max(fewest_in_batch, 3 * known_.size()) && batch_cost_ < dearest_batch) return;
  if (const Nanoseconds paid_off = batch_start_ + time_for_cost * batch_cost_; paid_off > time.end) {
    // The callbacks are switched only every 10 ms, and cost time meanwhile, so the rests grow.
    rest_ = std::clamp(2 * rest_, shortest_rest, longest_rest);
    rests_until_ = std::max(paid_off, time.end + rest_);
  } else {
    rest_ = 0;
  }
  batch_looks_ = 0;
  batch_cost_ = 0;
}

Nanoseconds WindowSchedule::allowance(Nanoseconds now) const {
  // This is about a tenth of what it takes to start and end a CUDA program.
  constexpr Nanoseconds least = 60 * millisecond;
  // A ninth of the program's own time is a tenth of the whole run.
  return std::max(least, (now - start_ - spent_) / 9) - spent_;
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
  constexpr Nanoseconds longest_doubled_gap = 2 * second;
  gap_ = std::max(std::min(2 * gap_, longest_doubled_gap), 4 * (window.length() - cost_));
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
  // The callbacks are switched on within 10 ms, and the rest of this time shows whether other threads work.
  constexpr Nanoseconds quiet_while = 25 * millisecond;
  constexpr int growth_after_window = 4;
  constexpr int growth_after_other_work = 2;
  if (++launches_ < due_) return GraphTracing::Whole;
  if (!needs_every_call(now)) due_since_ = now;
  if (last_ == GraphTracing::Nodes) return last_ = GraphTracing::DiscardedNodes;
  if (last_ == GraphTracing::DiscardedNodes) {
    put_off(growth_after_window);
    return GraphTracing::Nothing;
  }
  if (last_other_work >= *due_since_) {
    put_off(growth_after_other_work);
  } else if (now - *due_since_ >= quiet_while) {
    last_ = GraphTracing::Nodes;
  }
  return last_;
}

void GraphSchedule::put_off(int growth) {
  due_ = growth * launches_;
  due_since_.reset();
  last_ = GraphTracing::Whole;
}

bool GraphSchedule::needs_every_call(Nanoseconds now) const {
  // A graph that is not launched again must not keep the callbacks on for good.
  constexpr Nanoseconds longest_wait = 2 * second;
  return due_since_ && now - *due_since_ < longest_wait;
}

}  // namespace copyscope
