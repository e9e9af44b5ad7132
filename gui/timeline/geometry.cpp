#include "gui/timeline/geometry.h"

#include <algorithm>
#include <utility>

namespace copyscope {
namespace {

/// Where the edges of the pixels lie among a lane's items.
struct LaneEdges {
  LaneEdges(const Lane& lane, const PixelGrid& grid)
      : started(lane.started_before(grid.edges)), is_rough(started.size()) {
    const auto is_crowded = [this](std::size_t x) { return started[x + 1] - started[x] > Lane::stride; };
    // What is read next lies far apart in memory, so all of it is asked for at once.
    const std::size_t width = grid.view.width;
    for (std::size_t x = 1; x <= width; ++x) {
      if (is_crowded(x - 1)) lane.prefetch_group(started[x]);
    }
    const double short_time = most_misplaced_share * grid.view.span() / grid.view.width;
    for (std::size_t x = 1; x <= width; ++x) {
      if (!is_crowded(x - 1)) continue;
      is_rough[x] =
          x < width && is_crowded(x) && static_cast<double>(lane.group_time(started[x])) < short_time;
      if (!is_rough[x]) lane.prefetch_events(started[x]);
    }
  }

  std::vector<std::uint32_t> started;  ///< How many items start before each edge.
  std::vector<bool> is_rough;          ///< Whether the lane's rough totals will do there.
};

/// Walks one lane from the left edge of each pixel to the next.
class LaneWalker {
 public:
  LaneWalker(const Lane& lane, const Viewport& view, std::vector<Bar>& bars)
      : lane_(lane), view_(view), bars_(bars) {}

  struct Totals {
    std::size_t narrow_items = 0;
    double narrow_busy = 0;
  };

  /// What the narrow items add up to before the next pixel edge. An item that is a pixel wide or more reaches
  /// some edge, so this meets every one that is in view.
  Totals advance(double time, std::size_t started) {
    if (started == 0) return {};
    const std::size_t last = started - 1;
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
    in_narrow_item_ = still_to_come > 0;
    return {started - wide_items_,
            static_cast<double>(lane_.busy_before(started) - wide_busy_) - still_to_come};
  }

  /// The same at an edge where the items are all far narrower than a pixel.
  Totals advance_roughly(std::size_t started) const {
    return {started - wide_items_, static_cast<double>(lane_.rough_busy_before(started) - wide_busy_)};
  }

  bool is_in_narrow_item() const { return in_narrow_item_; }

 private:
  const Lane& lane_;
  const Viewport& view_;
  std::vector<Bar>& bars_;
  std::optional<std::size_t> last_wide_;
  std::size_t wide_items_ = 0;
  Nanoseconds wide_busy_ = 0;
  bool in_narrow_item_ = false;
};

std::vector<double> pixel_edges(const Viewport& view) {
  std::vector<double> times(view.width + 1);
  for (int x = 0; x <= view.width; ++x) times[x] = view.time_at(x);
  return times;
}

void add_bandwidth(const Lane& lane, const PixelGrid& grid, std::vector<double>& rates) {
  const LaneEdges edges(lane, grid);
  const std::vector<std::uint32_t>& started = edges.started;
  const auto bytes_before = [&](std::size_t x) {
    return edges.is_rough[x] ? lane.rough_bytes_before(started[x]) : lane.bytes_before(started[x]);
  };
  const auto still_to_come = [&](std::size_t x) {
    if (started[x] == 0 || edges.is_rough[x]) return 0.0;
    const Interval last = lane.time(started[x] - 1);
    const double rest = static_cast<double>(last.end) - grid.edges.times[x];
    return rest <= 0 ? 0.0 : rest * ratio(lane.bytes(started[x] - 1), last.length());
  };
  Bytes whole_before = bytes_before(0);
  double rest_before = still_to_come(0);
  for (std::size_t x = 0; x < rates.size(); ++x) {
    const Bytes whole = started[x + 1] == started[x] ? whole_before : bytes_before(x + 1);
    const double rest = still_to_come(x + 1);
    rates[x] +=
        (static_cast<double>(whole - whole_before) + rest_before - rest) * grid.view.width / grid.view.span();
    std::tie(whole_before, rest_before) = std::pair(whole, rest);
  }
}

}  // namespace

PixelGrid::PixelGrid(const Trace& trace, const Viewport& viewport)
    : view(viewport), edges(trace, pixel_edges(viewport)) {}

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

RowGeometry row_geometry(const Row& row, const PixelGrid& grid) {
  const Viewport& view = grid.view;
  RowGeometry geometry;
  std::vector<double> filled(view.width);
  geometry.slivers.reserve(row.lanes.size() * view.width);
  const double pixel_time = view.span() / view.width;
  for (const Lane& lane : row.lanes) {
    LaneWalker walker(lane, view, geometry.bars);
    const auto [started, is_rough] = LaneEdges(lane, grid);
    LaneWalker::Totals before = walker.advance(grid.edges.times[0], started[0]);
    for (int x = 0; x < view.width; ++x) {
      // Nothing has begun, and nothing narrow is left from the last pixel.
      if (started[x + 1] == started[x] && !walker.is_in_narrow_item()) continue;
      const LaneWalker::Totals after = is_rough[x + 1]
                                           ? walker.advance_roughly(started[x + 1])
                                           : walker.advance(grid.edges.times[x + 1], started[x + 1]);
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

std::vector<double> share_by_pixel(const Lane& lane, const PixelGrid& grid) {
  const std::vector<std::uint32_t> started = lane.started_before(grid.edges);
  const auto busy_before = [&](std::size_t x) {
    if (started[x] == 0) return 0.0;
    return static_cast<double>(lane.busy_before(started[x])) -
           std::max(0.0, static_cast<double>(lane.time(started[x] - 1).end) - grid.edges.times[x]);
  };
  std::vector<double> shares(grid.view.width);
  double before = busy_before(0);
  for (std::size_t x = 0; x < shares.size(); ++x) {
    const double after = busy_before(x + 1);
    shares[x] = (after - std::exchange(before, after)) * grid.view.width / grid.view.span();
  }
  return shares;
}

std::vector<double> bandwidth_by_pixel(const LaneIndex& index, std::uint32_t device, LaneKind direction,
                                       const PixelGrid& grid) {
  std::vector<double> rates(grid.view.width);
  for (const Track& track : index.tracks) {
    if (track.group != TrackGroup::Engine || track.device != device) continue;
    for (const Row& row : track.rows) {
      for (const Lane& lane : row.lanes) {
        if (lane.kind() == direction) add_bandwidth(lane, grid, rates);
      }
    }
  }
  return rates;
}

std::optional<TimelineItem> item_near(const Track& track, const Row& row, const Viewport& view, double x,
                                      double reach) {
  std::optional<TimelineItem> nearest;
  for (const Lane& lane : row.lanes) {
    const std::size_t next = lane.started_before(view.time_at(x));
    for (std::size_t item = next == 0 ? 0 : next - 1; item <= next && item < lane.size(); ++item) {
      const Interval time = lane.time(item);
      const double distance = std::max(view.x_of(time.start) - x, x - view.x_of(time.end));
      if (distance > reach) continue;
      reach = distance;
      nearest = item_in(track, lane, item);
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

bool track_holds(const Track& track, const TimelineItem& item) {
  return (item.event != none || track.device == item.device) &&
         std::ranges::any_of(track.rows, [&](const Row& row) { return row_holds(row, item); });
}

}  // namespace copyscope
