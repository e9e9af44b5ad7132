// From lanes and a viewport to rectangles. Pure, and shared by the screen and by exports.
#pragma once

#include <optional>

#include "profiling/analysis/tracks.h"

namespace copyscope {

/// A stretch of time, in nanoseconds, spread over whole pixels.
struct Viewport {
  double start = 0;
  double end = 1;
  int width = 1;

  double span() const { return end - start; }
  double x_of(double time) const { return (time - start) / span() * width; }
  double x_of(Nanoseconds time) const { return x_of(static_cast<double>(time)); }
  double time_at(double x) const { return start + x / width * span(); }

  /// Narrower by `factor`, with the time at `x` staying there.
  Viewport zoomed(double factor, double x) const;
  Viewport panned(double pixels) const;
  /// Moved and resized to lie within a trace of this length, and to be no narrower than makes sense.
  Viewport clamped(Nanoseconds length) const;
};

/// A viewport's pixel edges, found in a trace once for all its lanes.
struct PixelGrid {
  PixelGrid(const Trace& trace, const Viewport& viewport);

  Viewport view;
  Moments edges;
};

/// An item that is at least a pixel wide, cut to the viewport.
struct Bar {
  const Lane* lane = nullptr;
  std::size_t item = 0;
  double left = 0;
  double right = 0;
};

/// The narrower items of one lane in one pixel. `bottom` and `top` are shares of the row's height, stacked
/// over its lanes; the distance between them is the share of the pixel's time that the items fill.
struct Sliver {
  const Lane* lane = nullptr;
  int x = 0;
  double bottom = 0;
  double top = 0;
};

/// Where many items crowd both sides of a pixel's edge, up to this share of a pixel's time may count on the
/// wrong side of it. That is less than a pixel of a row's height.
constexpr double most_misplaced_share = 1.0 / 64;

/// In the order of the lanes, and then from left to right.
struct RowGeometry {
  std::vector<Bar> bars;
  std::vector<Sliver> slivers;
};

/// Takes time in proportion to the pixels, and only the logarithm of the events.
RowGeometry row_geometry(const Row& row, const PixelGrid& grid);

/// For each pixel, the share of its time that a lane's items fill, however wide they are.
std::vector<double> share_by_pixel(const Lane& lane, const PixelGrid& grid);

/// For each pixel, the GB/s of a device's uploads or downloads. A copy moves its bytes evenly over its time.
std::vector<double> bandwidth_by_pixel(const LaneIndex& index, std::uint32_t device, LaneKind direction,
                                       const PixelGrid& grid);

/// The item under `x`, or else the nearest within `reach` pixels.
std::optional<TimelineItem> item_near(const Track& track, const Row& row, const Viewport& view, double x,
                                      double reach);

bool row_holds(const Row& row, const TimelineItem& item);
bool track_holds(const Track& track, const TimelineItem& item);

}  // namespace copyscope
