#include "profiling/analysis/lane.h"

#include <cmath>

namespace copyscope {
namespace {

/// A whole time is before a moment exactly if it is before this.
std::vector<Nanoseconds> rounded_up(const std::vector<double>& times) {
  std::vector<Nanoseconds> whole(times.size());
  std::ranges::transform(times, whole.begin(),
                         [](double time) { return static_cast<Nanoseconds>(std::ceil(time)); });
  return whole;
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
    : times(std::move(moments)), started(trace.columns().start.count_below(rounded_up(times))) {}

void Lane::add_item(Interval time, Bytes bytes) {
  if (size_ > 0 && last_end_ > time.start) {
    has_cuts_ = true;
    all_busy_ -= last_end_ - time.start;
  }
  if (size_ % stride == 0) {
    busy_.push_back(all_busy_);
    if (kind_ <= LaneKind::Download) bytes_.push_back(all_bytes_);
  }
  if (has_times_) starts_.push_back(time.start);
  if (has_times_ && size_ > 0) ends_.push_back(last_end_);
  ++size_;
  last_end_ = time.end;
  all_busy_ += time.length();
  all_bytes_ += bytes;
}

void Lane::add(EventId event) {
  events_.push_back(event);
  add_item({columns_->start[event], columns_->end[event]},
           kind_ <= LaneKind::Download ? std::max<Bytes>(0, columns_->bytes[event]) : 0);
}

void Lane::add(Interval stretch) {
  if (stretch.length() <= 0) return;
  if (kind_ == LaneKind::Overlap && size_ > 0 && last_end_ == stretch.start) {
    last_end_ = stretch.end;
    all_busy_ += stretch.length();
  } else {
    add_item(stretch, 0);
  }
}

Nanoseconds Lane::busy_before(std::size_t item) const {
  if (item == size_) return all_busy_;
  Nanoseconds sum = busy_[item / stride];
  for (std::size_t i = item / stride * stride; i < item; ++i) sum += time(i).length();
  return sum;
}

Bytes Lane::bytes_before(std::size_t item) const {
  if (item == size_) return all_bytes_;
  Bytes sum = bytes_[item / stride];
  for (std::size_t i = item / stride * stride; i < item; ++i) sum += bytes(i);
  return sum;
}

std::size_t Lane::started_before(double time) const {
  const auto whole = static_cast<Nanoseconds>(std::ceil(time));
  if (has_times_) return starts_.partition_point([whole](Nanoseconds start) { return start < whole; });
  return events_.partition_point([&](EventId id) { return columns_->start[id] < whole; });
}

std::vector<std::uint32_t> Lane::started_before(const Moments& moments) const {
  if (columns_ == nullptr) return starts_.count_below(rounded_up(moments.times));
  // A trace is in order of start, so ids can stand for times, and the search never leaves the lane.
  return events_.count_below(moments.started);
}

void Lane::prefetch_events(std::size_t item) const {
  if (has_times_) return;
  for (const EventId event : {events_[(item - 1) / stride * stride], events_[item - 1]}) {
    columns_->start.prefetch(event);
    columns_->end.prefetch(event);
  }
}

}  // namespace copyscope
