#pragma once

#include <QRectF>

#include "gui/timeline/geometry.h"
#include "gui/timeline/legend.h"
#include "gui/timeline/track_layout.h"

namespace copyscope {

/// A scene laid out in a rectangle: where everything is, for painting and for the pointer. The scene must
/// outlast it.
class Frame {
 public:
  static constexpr int label_left = 20;
  static constexpr int tracks_left = 146;
  static constexpr int right_margin = 24;
  static constexpr int ruler_height = 24;

  Frame(const Scene& scene, const QRect& bounds);
  /// The height at which every track has comfortable room.
  static int natural_height(const Scene& scene, int width);

  const Scene& scene() const { return scene_; }
  const QRect& bounds() const { return bounds_; }
  /// Of the tracks, without labels, ruler and legend.
  const QRectF& area() const { return area_; }
  const Viewport& view() const { return view_; }
  /// The same stretch in the times of a pane's own trace.
  Viewport view_of(std::size_t pane) const;
  const TrackLayout& layout() const { return layout_; }
  const Legend& legend() const { return legend_; }
  int most_scroll() const;

  double x_of(Nanoseconds time) const { return area_.left() + view_.x_of(time); }
  /// At the nearest edge, if it is out of view.
  double x_within(Nanoseconds time) const { return std::clamp(x_of(time), area_.left(), area_.right()); }
  /// Whether any of it is in view.
  bool has_in_view(Interval time) const {
    return x_of(time.end) >= area_.left() && x_of(time.start) <= area_.right();
  }
  Nanoseconds time_at(double x) const;
  double y_of(int top) const { return area_.top() + top; }
  QRectF track_area(const PlacedTrack& placed) const;
  QRectF row_area(const PlacedTrack& placed, std::size_t row) const;
  /// Whether a strip of the tracks is to be drawn. On the screen it is if any of it is in sight. A picture
  /// cannot clip, so there all of it must be.
  bool shows(const QRectF& strip, bool pinned) const;

  /// At this height, over its bars or its label.
  const PlacedTrack* track_at(double y) const;
  const PlacedHeading* heading_at(double y) const;
  const PlacedTrack* find_track(const std::string& key, std::size_t pane) const;
  /// The same or, if its rank is folded, the track that stands for that rank.
  const PlacedTrack* find_track_or_rank(const std::string& key, std::size_t pane) const;
  std::optional<Pick> pick_at(QPointF position) const;
  /// The time at `x`, or the start or end of an item that is a few pixels from it.
  Nanoseconds snapped_time(QPointF position) const;

  struct Box {
    QRectF rect;  ///< Cut to the view, so it has no width if it is outside.
    const PlacedTrack* placed = nullptr;
  };
  /// Once for each track that has the item.
  std::vector<Box> boxes_of(const Pick& pick) const;

 private:
  const Scene& scene_;
  QRect bounds_;
  Legend legend_;
  QRectF area_;
  Viewport view_;
  TrackLayout layout_;
};

}  // namespace copyscope
