#include "gui/timeline/geometry.h"

#include <algorithm>

namespace copyscope {
namespace {

/// Walks one lane from the left edge of each pixel to the next.
class LaneWalker {
 public:
  LaneWalker(const Lane& lane, const Viewport& view, std::vector<Bar>& bars)
      : lane_(lane), view_(view), bars_(bars) {}

  struct Totals {
    std::size_t narrow_items = 0;
    double narrow_busy = 0;
  };

  /// What the narrow items add up to before the pixel edge `x`. An item that is a pixel wide or more reaches
  /// some edge, so this meets every one that is in view.
  Totals advance(int x) {
    const double time = view_.time_at(x);
    started_ = lane_.started_before(time, started_);
    if (started_ == 0) return {};
    const std::size_t last = started_ - 1;
    const Interval item = lane_.time(last);
    const bool wide = static_cast<double>(item.length()) * view_.width >= view_.span();
    if (wide && last != last_wide_) {
      last_wide_ = last;
      ++wide_items_;
      wide_busy_ += item.length();
      const double right = std::min<double>(view_.width, view_.x_of(item.end));
      if (right > 0) bars_.push_back({&lane_, last, std::max(0.0, view_.x_of(item.start)), right});
    }
    const double still_to_come = wide ? 0 : std::max(0.0, static_cast<double>(item.end) - time);
    return {started_ - wide_items_,
            static_cast<double>(lane_.busy_before(started_) - wide_busy_) - still_to_come};
  }

 private:
  const Lane& lane_;
  const Viewport& view_;
  std::vector<Bar>& bars_;
  std::size_t started_ = 0;
  std::optional<std::size_t> last_wide_;
  std::size_t wide_items_ = 0;
  Nanoseconds wide_busy_ = 0;
};

}  // namespace

Viewport Viewport::zoomed(double factor, double x) const {
  const double anchor = time_at(x);
  return {anchor - (anchor - start) / factor, anchor + (end - anchor) / factor, width};
}

Viewport Viewport::panned(double pixels) const {
  return {time_at(pixels), time_at(width + pixels), width};
}

Viewport Viewport::clamped(Nanoseconds length) const {
  constexpr double narrowest = 100;
  const double whole = std::max(narrowest, static_cast<double>(length));
  const double kept = std::clamp(span(), narrowest, whole);
  const double from = std::clamp((start + end - kept) / 2, 0.0, whole - kept);
  return {from, from + kept, width};
}

RowGeometry row_geometry(const Row& row, const Viewport& view) {
  RowGeometry geometry;
  std::vector<double> filled(view.width);
  const double pixel_time = view.span() / view.width;
  for (const Lane& lane : row.lanes) {
    LaneWalker walker(lane, view, geometry.bars);
    LaneWalker::Totals before = walker.advance(0);
    for (int x = 0; x < view.width; ++x) {
      const LaneWalker::Totals after = walker.advance(x + 1);
      const double share = (after.narrow_busy - before.narrow_busy) / pixel_time;
      if (share > 0 || after.narrow_items > before.narrow_items) {
        geometry.slivers.push_back({&lane, x, filled[x], filled[x] + share});
        filled[x] += share;
      }
      before = after;
    }
  }
  return geometry;
}

std::optional<TimelineItem> item_near(const Row& row, const Viewport& view, double x, double reach) {
  std::optional<TimelineItem> nearest;
  for (const Lane& lane : row.lanes) {
    const std::size_t next = lane.started_before(view.time_at(x));
    for (std::size_t item = next == 0 ? 0 : next - 1; item <= next && item < lane.size(); ++item) {
      const Interval time = lane.time(item);
      const double distance = std::max(view.x_of(time.start) - x, x - view.x_of(time.end));
      if (distance > reach) continue;
      reach = distance;
      nearest = {lane.kind(), time, lane.event(item)};
    }
  }
  return nearest;
}

bool row_holds(const Row& row, const TimelineItem& item) {
  for (const Lane& lane : row.lanes) {
    if (lane.kind() != item.kind) continue;
    for (std::size_t i = lane.started_before(static_cast<double>(item.time.start));
         i < lane.size() && lane.time(i).start == item.time.start; ++i) {
      if (lane.event(i) == item.event) return true;
    }
  }
  return false;
}

}  // namespace copyscope
