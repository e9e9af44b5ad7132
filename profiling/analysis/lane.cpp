#include "profiling/analysis/lane.h"

#include <cmath>
#include <functional>

namespace copyscope {
namespace {

/// For each of some rising keys, how many of the sorted `items` are below it. The searches go in step, so
/// that their reads of memory are under way together instead of one after another.
template <class Item, class Key, class Projection = std::identity>
std::vector<std::uint32_t> count_below(const std::vector<Item>& items, const std::vector<Key>& keys,
                                       Projection value = {}) {
  const auto below = [&](Key key) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(items, key, {}, value) - items.begin());
  };
  const std::uint32_t first = below(keys.front());
  std::vector<std::uint32_t> counts(keys.size(), first);
  for (std::uint32_t range = below(keys.back()) - first; range > 0; range /= 2) {
    const std::uint32_t step = range - range / 2;
    for (std::size_t i = 0; i < keys.size(); ++i)
      counts[i] +=
          step * static_cast<std::uint32_t>(std::invoke(value, items[counts[i] + step - 1]) < keys[i]);
  }
  return counts;
}

/// A whole time is before a moment exactly if it is before this.
std::vector<Nanoseconds> rounded_up(const std::vector<double>& times) {
  std::vector<Nanoseconds> whole(times.size());
  std::ranges::transform(times, whole.begin(),
                         [](double time) { return static_cast<Nanoseconds>(std::ceil(time)); });
  return whole;
}

void add_to_totals(std::vector<std::int64_t>& totals, bool starts_a_stride, std::int64_t amount) {
  if (starts_a_stride) totals.push_back(totals.back());
  totals.back() += amount;
}

}  // namespace

LaneKind lane_kind(const Trace& trace, EventId id) {
  switch (trace.columns().kind[id]) {
    case EventKind::Upload: return LaneKind::Upload;
    case EventKind::Download: return LaneKind::Download;
    case EventKind::Kernel: return trace.is_communication(id) ? LaneKind::Communication : LaneKind::Kernel;
    case EventKind::Memset: return LaneKind::Memset;
    case EventKind::Call: return LaneKind::Call;
    case EventKind::Sync: return LaneKind::Sync;
    case EventKind::Overhead: return LaneKind::Overhead;
    case EventKind::HostWork: return LaneKind::HostWork;
    case EventKind::Range: return LaneKind::Range;
    default: return LaneKind::LocalCopy;
  }
}

Moments::Moments(const Trace& trace, std::vector<double> moments)
    : times(std::move(moments)), started(count_below(trace.columns().start, rounded_up(times))) {}

void Lane::add(EventId event) {
  const std::size_t item = events_.size();
  if (const Nanoseconds cut = item == 0 ? 0 : time(item - 1).end - columns_->start[event]; cut > 0) {
    has_cuts_ = true;
    busy_.back() -= cut;
    if (has_times_) stretches_.back().end -= cut;
  }
  events_.push_back(event);
  if (has_times_) stretches_.push_back({columns_->start[event], columns_->end[event]});
  add_to_totals(busy_, item % stride == 0, columns_->end[event] - columns_->start[event]);
  if (kind_ <= LaneKind::Download) add_to_totals(bytes_, item % stride == 0, bytes(item));
}

void Lane::add(Interval stretch) {
  if (stretch.length() <= 0) return;
  if (kind_ == LaneKind::Overlap && !stretches_.empty() && stretches_.back().end == stretch.start) {
    stretches_.back().end = stretch.end;
    busy_.back() += stretch.length();
    return;
  }
  add_to_totals(busy_, stretches_.size() % stride == 0, stretch.length());
  stretches_.push_back(stretch);
}

Nanoseconds Lane::busy_before(std::size_t item) const {
  Nanoseconds sum = busy_[item / stride];
  for (std::size_t i = item / stride * stride; i < item; ++i) sum += time(i).length();
  return sum;
}

Bytes Lane::bytes_before(std::size_t item) const {
  Bytes sum = bytes_[item / stride];
  for (std::size_t i = item / stride * stride; i < item; ++i) sum += bytes(i);
  return sum;
}

std::size_t Lane::started_before(double time) const {
  const auto whole = static_cast<Nanoseconds>(std::ceil(time));
  if (has_times_)
    return std::ranges::lower_bound(stretches_, whole, {}, &Interval::start) - stretches_.begin();
  return std::ranges::lower_bound(events_, whole, {}, [this](EventId id) { return columns_->start[id]; }) -
         events_.begin();
}

std::vector<std::uint32_t> Lane::started_before(const Moments& moments) const {
  // A trace is in order of start, so ids can stand for times, and the search never leaves the lane.
  if (columns_ == nullptr) return count_below(stretches_, rounded_up(moments.times), &Interval::start);
  std::vector<std::uint32_t> counts = count_below(events_, moments.started);
  if (has_times_) return counts;
  // What the caller reads next is far apart in memory, so all of it is asked for at once.
  for (const std::uint32_t count : counts) {
    if (count == 0) continue;
    __builtin_prefetch(&busy_[count / stride]);
    for (const EventId event : {events_[(count - 1) / stride * stride], events_[count - 1]}) {
      __builtin_prefetch(&columns_->start[event]);
      __builtin_prefetch(&columns_->end[event]);
    }
  }
  return counts;
}

}  // namespace copyscope
