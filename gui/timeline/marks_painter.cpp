// What the timeline itself draws over the tracks: the selection, links, the measured range and the cursor.
#include <QPainter>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

std::vector<QRectF> shown_boxes(const Frame& frame, const Pick& pick) {
  std::vector<QRectF> boxes;
  for (const auto& [rect, placed] : frame.boxes_of(pick)) {
    if (frame.shows(rect, placed->pinned)) boxes.push_back(rect);
  }
  return boxes;
}

void paint_outline(QPainter& painter, const Frame& frame, const Pick& pick, const QPen& pen) {
  if (!frame.has_in_view(frame.scene().on_axis(pick))) return;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(pen);
  painter.setBrush(Qt::NoBrush);
  for (const QRectF& box : shown_boxes(frame, pick))
    painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), 2, 2);
}

void paint_link(QPainter& painter, const Frame& frame, const Link& link, const QPen& pen) {
  const std::vector<QRectF> sources = shown_boxes(frame, link.from);
  const std::vector<QRectF> targets = shown_boxes(frame, link.to);
  if (sources.empty() || targets.empty() ||
      !frame.has_in_view({frame.scene().on_axis(link.from).start, frame.scene().on_axis(link.to).start}))
    return;
  const QRectF& from = sources.front();
  const QRectF& to = targets.front();
  // Work that follows in the same row needs no arrow.
  if (from.top() == to.top()) return;
  const bool down = from.top() < to.top();
  const double x = link.waits ? from.right() : std::min(from.center().x(), to.left());
  paint_arrow(painter, {x, down ? from.bottom() : from.top()},
              {to.left() + std::min(2.0, to.width() / 2), down ? to.top() : to.bottom()}, pen, true);
}

void paint_all_links(QPainter& painter, const Frame& frame, std::size_t side) {
  constexpr EventId most_events = 300;
  const Trace& trace = frame.scene().panes[side].index->trace;
  const Nanoseconds shift = frame.scene().panes[side].shift;
  const EventId first = trace.started_before(frame.time_at(frame.area().left()) - shift);
  const EventId end = trace.started_before(frame.time_at(frame.area().right()) - shift);
  for (EventId id = first; id < end && end - first <= most_events; ++id) {
    if (const EventId call = trace.columns().call[id]; call != none)
      paint_link(painter, frame, {{item_for_event(trace, call), side}, {item_for_event(trace, id), side}},
                 QPen(with_alpha(theme().text, 130), 0.8));
  }
}

void outline_matches(QPainter& painter, const Frame& frame, const std::vector<EventId>& matches) {
  constexpr std::ptrdiff_t most_outlined = 300;
  const Trace& trace = frame.scene().panes.front().index->trace;
  const auto first =
      std::ranges::lower_bound(matches, trace.started_before(frame.time_at(frame.area().left())));
  const auto end =
      std::ranges::lower_bound(matches, trace.started_before(frame.time_at(frame.area().right())));
  if (end - first > most_outlined) return;
  // Some of those that began before the view may reach into it.
  for (const EventId match :
       std::ranges::subrange(first - std::min(first - matches.begin(), most_outlined), end)) {
    if (trace.columns().end[match] >= frame.time_at(frame.area().left()))
      paint_outline(painter, frame, {item_for_event(trace, match)}, QPen(theme().note(), 1.2));
  }
}

/// Says why the tracks of a run that ended before the view are blank.
void paint_ended(QPainter& painter, const Frame& frame, const PlacedPane& placed, Nanoseconds end) {
  const int top =
      std::max(placed.top + placed.note_rows * TrackLayout::note_row_height, frame.layout().pinned_height);
  const QRectF room(frame.area().left(), frame.y_of(top), frame.area().width(), 16);
  if (top < placed.bottom && frame.shows(room, false))
    paint_text(painter, room, "← This run had ended at " + duration_text(end), ui_font(12), theme().muted);
}

/// A dashed line where the shorter run or iteration ends, and how the two stand.
void paint_difference(QPainter& painter, const Frame& frame, double bottom) {
  const std::vector<Pane>& panes = frame.scene().panes;
  const std::size_t shorter = panes[1].compared_end <= panes[0].compared_end ? 1 : 0;
  const PlacedPane& placed = frame.layout().panes[shorter];
  for (std::size_t side = 0; side < 2; ++side) {
    if (const Nanoseconds length = panes[side].index->trace.length();
        frame.x_of(length + panes[side].shift) < frame.area().left())
      paint_ended(painter, frame, frame.layout().panes[side], length + panes[side].shift);
  }
  const double x = frame.x_of(panes[shorter].compared_end);
  if (x < frame.area().left() || x > frame.area().right() || frame.scene().difference.empty()) return;
  painter.setPen(QPen(theme().muted, 1, Qt::DashLine));
  // It would strike through labels, so it runs only beside the shorter run's own tracks.
  const int first_track = placed.top + placed.note_rows * TrackLayout::note_row_height;
  const double top = frame.y_of(std::max(first_track, frame.layout().pinned_height));
  if (const double end = std::min(bottom, frame.y_of(placed.bottom)); top < end)
    painter.drawLine(QPointF(x, top), QPointF(x, end));
  const QString text = qt_text(frame.scene().difference);
  if (frame.scene().basis == Basis::Iteration) {
    // The next iterations are veiled, so that one iteration stands against one.
    for (const PlacedTrack& track : frame.layout().tracks) {
      QRectF strip = frame.track_area(track);
      if (track.pane != shorter || !frame.shows(strip, track.pinned)) continue;
      strip.setLeft(x + 1);
      strip.setTop(std::max(strip.top(), frame.y_of(track.pinned ? 0 : frame.layout().pinned_height)));
      painter.fillRect(strip, with_alpha(theme().paper, 175));
    }
    const QFont font = ui_font(12, true);
    const QPointF centre(x + 18 + QFontMetricsF(font).horizontalAdvance(text) / 2,
                         frame.y_of((placed.top + placed.bottom) / 2));
    if (const QRectF box = pill_box(text, font, centre, frame.area()); frame.shows(box, false))
      paint_pill(painter, box, text, font, theme().text, theme().paper);
    return;
  }
  const QRectF room(x + 10, frame.y_of((placed.top + placed.bottom) / 2) - 10, frame.area().right() - x - 10,
                    20);
  if (frame.shows(room, false) && QFontMetricsF(ui_font(14, true)).horizontalAdvance(text) < room.width())
    paint_text(painter, room, text, ui_font(14, true), theme().text);
}

void paint_on_ruler(QPainter& painter, const Frame& frame, double x, const QString& text,
                    const QColor& colour) {
  const QFont font = ui_font(11, true);
  paint_pill(painter, pill_box(text, font, {x, frame.area().top() - 13}, frame.area()), text, font, colour,
             colour);
}

void paint_stretch(QPainter& painter, const Frame& frame, Interval time, double bottom, const QString& text) {
  if (!frame.has_in_view(time)) return;
  const double top = frame.area().top() - 13;
  const QRectF band(QPointF(frame.x_within(time.start), top), QPointF(frame.x_within(time.end), bottom));
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.fillRect(band, with_alpha(theme().accent, 28));
  painter.fillRect(QRectF(band.left(), top, band.width(), 1), theme().accent);
  for (const Nanoseconds edge : {time.start, time.end}) {
    if (frame.has_in_view({edge, edge}))
      painter.fillRect(QRectF(frame.x_of(edge) - 0.5, top, 1, band.height()), theme().accent);
  }
  paint_on_ruler(painter, frame, band.center().x(), text, theme().accent);
}

}  // namespace

void paint_marks(QPainter& painter, const Frame& frame) {
  const Scene& scene = frame.scene();
  const QRectF& area = frame.area();
  const double bottom = std::min(area.bottom(), frame.y_of(frame.layout().height));
  if (scene.panes.size() > 1) paint_difference(painter, frame, bottom);
  for (std::size_t side = 0; scene.all_links && side < scene.panes.size(); ++side)
    paint_all_links(painter, frame, side);
  if (scene.matches) outline_matches(painter, frame, *scene.matches);
  if (scene.measured) {
    paint_stretch(painter, frame, *scene.measured, bottom, duration_text(scene.measured->length()));
  } else if (scene.evidence) {
    paint_stretch(painter, frame, scene.evidence->time(), bottom, qt_text(scene.evidence->text));
  }
  if (scene.hovered) paint_outline(painter, frame, *scene.hovered, QPen(theme().muted, 1.5));
  for (const Link& link : scene.links) {
    const QColor colour = link.waits ? theme().ink(LaneKind::Idle) : theme().accent;
    paint_outline(painter, frame, link.from == scene.selected ? link.to : link.from, QPen(colour, 1.5));
    paint_link(painter, frame, link, QPen(colour, 1.5, link.waits ? Qt::DotLine : Qt::SolidLine));
  }
  if (scene.selected) paint_outline(painter, frame, *scene.selected, QPen(theme().text, 2));
  if (!scene.cursor) return;
  const Nanoseconds now = std::llround(*scene.cursor);
  const double x = frame.x_within(now);
  painter.fillRect(QRectF(QPointF(x, area.top()), QPointF(area.right() + 2, bottom)),
                   with_alpha(theme().paper, 222));
  painter.fillRect(QRectF(x - 0.75, area.top() - 5, 1.5, bottom - area.top() + 5), theme().text);
  paint_on_ruler(painter, frame, x, duration_text(now), theme().text);
}

}  // namespace copyscope
