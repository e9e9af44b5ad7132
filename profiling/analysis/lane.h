// A Lane holds items of one kind that do not overlap, with running totals of their durations and bytes. The
// busy time of any stretch is then a difference of two totals, so drawing costs a binary search a pixel.
//
// To stay small it keeps only the events' ids, and a total for every eighth item: about three bytes an event.
#pragma once

#include <span>

#include "profiling/base/intervals.h"
#include "profiling/trace/trace.h"

namespace copyscope {

enum class LaneKind {
  Upload,
  Download,
  LocalCopy,
  Kernel,
  Memset,
  Call,
  Sync,
  Overhead,
  HostWork,
  Range,
  Overlap,
  Idle,
  Communication,
  Waiting,  ///< The part of a collective before its last rank has come.
};

LaneKind lane_kind(const Trace& trace, EventId id);

/// Moments in rising order, such as the edges of pixels, with how many of a trace's events start before each.
struct Moments {
  Moments(const Trace& trace, std::vector<double> moments);

  std::vector<double> times;
  std::vector<EventId> started;
};

class Lane {
 public:
  /// `columns` must outlast it. Overlap, idle and waiting lanes hold stretches, and have none.
  ///
  /// One rank's events lie far apart among those of hundreds, and reading them there is slow. A lane that
  /// `copies_times` keeps them together, for 8 more bytes an event.
  Lane(LaneKind kind, bool pageable, const EventColumns* columns, bool copies_times = false)
      : kind_(kind), pageable_(pageable), has_times_(copies_times || columns == nullptr), columns_(columns) {}

  /// In order of time. An event that starts before the last one has ended cuts that one short.
  void add(EventId event);
  void add(Interval stretch);

  LaneKind kind() const { return kind_; }
  bool pageable() const { return pageable_; }
  std::size_t size() const { return size_; }
  EventId event(std::size_t item) const { return columns_ == nullptr ? none : events_[item]; }
  /// As it is drawn, which is only up to the start of the next item.
  Interval time(std::size_t item) const {
    Interval own = whole_time(item);
    if (has_cuts_ && item + 1 < size_) own.end = std::min(own.end, start_of(item + 1));
    return own;
  }
  /// As it ran.
  Interval whole_time(std::size_t item) const {
    if (has_times_) return {starts_[item], item + 1 == size_ ? last_end_ : ends_[item]};
    const EventId id = events_[item];
    return {columns_->start[id], columns_->end[id]};
  }
  /// 0 where they are unknown.
  Bytes bytes(std::size_t item) const { return std::max<Bytes>(0, columns_->bytes[events_[item]]); }

  /// The durations of the items before this one, added up.
  Nanoseconds busy_before(std::size_t item) const;
  /// The same for the bytes of uploads and downloads.
  Bytes bytes_before(std::size_t item) const;

  /// The totals are kept for groups of this many items.
  static constexpr std::size_t stride = 8;
  // These take the items of a group to be alike, which spares reading their events. The item before this one
  // must not be in the last group, and `group_time` is that of its group.
  Nanoseconds rough_busy_before(std::size_t item) const { return rough_total(busy_, item); }
  Bytes rough_bytes_before(std::size_t item) const { return rough_total(bytes_, item); }
  Nanoseconds group_time(std::size_t item) const {
    return busy_[(item - 1) / stride + 1] - busy_[(item - 1) / stride];
  }

  // These start to load what the rough totals, or the exact ones, before an item will need.
  void prefetch_group(std::size_t item) const { busy_.prefetch((item - 1) / stride); }
  void prefetch_events(std::size_t item) const;

  /// How many items start before `time`.
  std::size_t started_before(double time) const;
  /// The same for each of some moments, far faster than one by one.
  std::vector<std::uint32_t> started_before(const Moments& moments) const;

 private:
  static std::int64_t rough_total(const NarrowColumn<std::int64_t>& totals, std::size_t item) {
    const std::size_t group = (item - 1) / stride;
    return totals[group] +
           (totals[group + 1] - totals[group]) * static_cast<int>(item - group * stride) / int{stride};
  }
  Nanoseconds start_of(std::size_t item) const {
    return has_times_ ? starts_[item] : columns_->start[events_[item]];
  }
  void add_item(Interval time, Bytes bytes);

  LaneKind kind_;
  bool pageable_;
  bool has_times_;  ///< In `starts_` and `ends_`.
  bool has_cuts_ = false;
  const EventColumns* columns_;
  std::size_t size_ = 0;
  NarrowColumn<EventId> events_;
  NarrowColumn<Nanoseconds> starts_;
  NarrowColumn<Nanoseconds> ends_;  ///< But for the last item's, which may still grow.
  Nanoseconds last_end_ = 0;
  // The totals before every stride-th item, and of all.
  NarrowColumn<Nanoseconds> busy_;
  NarrowColumn<Bytes> bytes_;
  Nanoseconds all_busy_ = 0;
  Bytes all_bytes_ = 0;
};

}  // namespace copyscope
