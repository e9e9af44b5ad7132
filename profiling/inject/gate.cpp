#include "profiling/inject/gate.h"

#include <algorithm>
#include <limits>

namespace copyscope {

void Gate::enter_range(Nanoseconds now) {
  // The records of older stays came long ago.
  constexpr std::size_t most_stays = 1 << 18;
  const std::scoped_lock lock(mutex_);
  if (depth_++ > 0) return;
  stays_.push_back(
      {now, std::numeric_limits<Nanoseconds>::max(), none, stays_.empty() ? 0 : stays_.back().last_call});
  if (stays_.size() > most_stays) stays_.pop_front();
}

void Gate::leave_range(Nanoseconds now) {
  const std::scoped_lock lock(mutex_);
  if (depth_ == 0) return;
  if (--depth_ == 0) stays_.back().end = now;
}

void Gate::note_call(std::uint32_t correlation) {
  if (!has_range()) return;
  const std::scoped_lock lock(mutex_);
  if (stays_.empty()) return;
  stays_.back().first_call = std::min(stays_.back().first_call, correlation);
  stays_.back().last_call = std::max(stays_.back().last_call, correlation);
}

bool Gate::admits(const Record& record) const {
  // One with no time may belong to the stretch, and must then be counted as lost.
  if (record.start != 0 && (record.start < from_ || record.start >= until_)) return false;
  if (!has_range()) return true;
  const std::scoped_lock lock(mutex_);
  if (record.correlation != 0 && record.kind != EventKind::Overhead) {
    const auto stay = std::ranges::lower_bound(stays_, record.correlation, {}, &Stay::last_call);
    return stay != stays_.end() && stay->first_call <= record.correlation;
  }
  const auto stay = std::ranges::lower_bound(stays_, record.start, {}, &Stay::end);
  return stay != stays_.end() && stay->start <= record.start;
}

}  // namespace copyscope
