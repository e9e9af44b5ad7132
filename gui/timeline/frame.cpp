#include "gui/timeline/frame.h"

#include <cmath>

namespace copyscope {
namespace {

constexpr int side_margins = Frame::label_left + Frame::right_margin;

}  // namespace

Frame::Frame(const Scene& scene, const QRect& bounds)
    : scene_(scene),
      bounds_(bounds),
      legend_(timeline_legend(scene, bounds.width() - side_margins)),
      area_(bounds.left() + tracks_left, bounds.top() + ruler_height,
            std::max(1, bounds.width() - tracks_left - right_margin),
            std::max(1, bounds.height() - ruler_height - legend_.height())),
      layout_(lay_out_tracks(scene, static_cast<int>(area_.height()))) {
  const auto [start, end] = scene.range.value_or(std::pair<double, double>(scene.earliest(), scene.length()));
  view_ = scene.clamped({start, end, static_cast<int>(area_.width())});
}

Viewport Frame::view_of(std::size_t pane) const {
  const auto shift = static_cast<double>(scene_.panes[pane].shift);
  return {view_.start - shift, view_.end - shift, view_.width};
}

int Frame::natural_height(const Scene& scene, int width) {
  const int comfortable = 340 + 100 * static_cast<int>(scene.panes.size());
  return ruler_height + lay_out_tracks(scene, comfortable).height +
         timeline_legend(scene, width - side_margins).height();
}

int Frame::most_scroll() const {
  return std::max(0, layout_.height - static_cast<int>(area_.height()));
}

Nanoseconds Frame::time_at(double x) const {
  return std::llround(view_.time_at(std::clamp(x - area_.left(), 0.0, area_.width())));
}

QRectF Frame::track_area(const PlacedTrack& placed) const {
  return {area_.left(), y_of(placed.top), area_.width(), static_cast<double>(placed.height())};
}

QRectF Frame::row_area(const PlacedTrack& placed, std::size_t row) const {
  if (placed.is_rank()) {
    const QRectF whole = track_area(placed);
    if (!placed.track->rows.back().is_lower) return whole;
    const double upper = std::ceil(whole.height() / 2);
    return placed.track->rows[row].is_lower ? whole.adjusted(0, upper, 0, 0)
                                            : whole.adjusted(0, 0, 0, upper - whole.height());
  }
  if (placed.folded && placed.track->group == TrackGroup::Ranges) return track_area(placed);
  if (placed.folded) return track_area(placed).adjusted(0, 3, 0, -3);
  const int parting = placed.rows() > 1 && placed.row_height > 3 ? 1 : 0;
  return {area_.left(), y_of(placed.top + static_cast<int>(row) * placed.row_height), area_.width(),
          static_cast<double>(placed.row_height - parting)};
}

bool Frame::shows(const QRectF& strip, bool pinned) const {
  return strip.bottom() > y_of(pinned ? 0 : layout_.pinned_height) &&
         (scene_.interactive ? strip.top() < area_.bottom() : strip.bottom() <= area_.bottom());
}

const PlacedTrack* Frame::track_at(double y) const {
  if (y < area_.top() || y >= area_.bottom()) return nullptr;
  for (const PlacedTrack& placed : layout_.tracks) {
    const QRectF strip = track_area(placed);
    if (y >= strip.top() && y < strip.bottom() && placed.pinned == (y < y_of(layout_.pinned_height)))
      return &placed;
  }
  return nullptr;
}

const PlacedHeading* Frame::heading_at(double y) const {
  if (y < y_of(layout_.pinned_height) || y >= area_.bottom()) return nullptr;
  for (const PlacedHeading& heading : layout_.headings) {
    if (heading.is_section && y >= y_of(heading.top) && y < y_of(heading.top + heading.height))
      return &heading;
  }
  return nullptr;
}

const PlacedTrack* Frame::find_track(const std::string& key, std::size_t pane) const {
  const auto found = std::ranges::find_if(layout_.tracks, [&](const PlacedTrack& placed) {
    return placed.pane == pane && placed.track->key() == key;
  });
  return found == layout_.tracks.end() ? nullptr : &*found;
}

const PlacedTrack* Frame::find_track_or_rank(const std::string& key, std::size_t pane) const {
  if (const PlacedTrack* placed = find_track(key, pane)) return placed;
  const LaneIndex& index = *scene_.panes[pane].index;
  const auto track = std::ranges::find(index.tracks, key, &Track::key);
  if (track == index.tracks.end() || track->rank == none) return nullptr;
  return find_track(index.track_of_rank(track->rank).key(), pane);
}

std::optional<Pick> Frame::pick_at(QPointF position) const {
  constexpr double reach = 4;
  const PlacedTrack* placed = area_.contains(position) ? track_at(position.y()) : nullptr;
  if (placed == nullptr || placed->track->rows.empty()) return std::nullopt;
  const auto pick_in = [&](std::size_t row) {
    const auto item = item_near(*placed->track, placed->track->rows[row], view_of(placed->pane),
                                position.x() - area_.left(), reach);
    return item ? std::optional(Pick{*item, placed->pane}) : std::nullopt;
  };
  if (!placed->is_rank())
    return pick_in(static_cast<std::size_t>((position.y() - y_of(placed->top)) / placed->row_height));
  // A rank's first rows are drawn over the later ones.
  for (std::size_t row = 0; row < placed->track->rows.size(); ++row) {
    if (!row_area(*placed, row).contains(position)) continue;
    if (const std::optional<Pick> pick = pick_in(row)) return pick;
  }
  return std::nullopt;
}

Nanoseconds Frame::snapped_time(QPointF position) const {
  constexpr double reach = 7;
  const PlacedTrack* under = track_at(position.y());
  Nanoseconds time = time_at(position.x());
  double least = 2 * reach;
  for (const PlacedTrack& placed : layout_.tracks) {
    for (std::size_t row = 0; row < placed.track->rows.size() && shows(track_area(placed), placed.pinned);
         ++row) {
      const auto item = item_near(*placed.track, placed.track->rows[row], view_of(placed.pane),
                                  position.x() - area_.left(), reach);
      if (!item) continue;
      const Interval drawn = scene_.on_axis({*item, placed.pane});
      for (const Nanoseconds edge : {drawn.start, drawn.end}) {
        // An edge in the track under the pointer wins over a nearer one elsewhere.
        const double distance = std::abs(x_of(edge) - position.x());
        if (const double cost = distance + (&placed == under ? 0 : reach); distance <= reach && cost < least)
          std::tie(time, least) = std::pair(edge, cost);
      }
    }
  }
  return time;
}

std::vector<Frame::Box> Frame::boxes_of(const Pick& pick) const {
  std::vector<Box> boxes;
  const TimelineItem& item = pick.item;
  if (pick.side >= scene_.panes.size()) return boxes;
  const std::uint32_t rank = item.event == none ? none : scene_.panes[pick.side].index->rank_of(item.event);
  for (const PlacedTrack& placed : layout_.tracks) {
    if (placed.pane != pick.side || (item.event == none && placed.track->device != item.device)) continue;
    if (item.event != none && placed.track->rank != rank) continue;
    for (std::size_t row = 0; row < placed.track->rows.size(); ++row) {
      if (!row_holds(placed.track->rows[row], item)) continue;
      QRectF rect = row_area(placed, row);
      rect.setLeft(x_within(scene_.on_axis(pick).start));
      rect.setRight(x_within(scene_.on_axis(pick).end));
      boxes.push_back({rect, &placed});
    }
  }
  return boxes;
}

}  // namespace copyscope
