// What people have added to a timeline. Text stands in rows above the tracks, where it hides no event.
#include <QPainter>
#include <numeric>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

QString label_text(const Note& note) {
  if (note.kind != NoteKind::Span) return qt_text(note.lines());
  const QString length = duration_text(note.time().length());
  return note.text.empty() ? length : qt_text(note.lines()) + " · " + length;
}

/// In the lowest row that has room, or else beside the label that is in its way.
QRectF place_label(const Frame& frame, const PlacedPane& placed, const QString& text, double x,
                   const std::vector<NoteLabel>& others) {
  const int rows = TrackLayout::rows_of(text.count('\n') + 1);
  const auto in_row = [&](int row) {
    return pill_box(text, ui_font(12, true),
                    {x, frame.y_of(placed.top + (2 * row + rows) * TrackLayout::note_row_height / 2 - 1)},
                    frame.area());
  };
  const auto in_the_way = [&](const QRectF& box) {
    return std::ranges::find_if(
        others, [&](const NoteLabel& other) { return other.box.adjusted(-3, 0, 3, 0).intersects(box); });
  };
  int row = std::max(0, placed.note_rows - rows);
  while (row > 0 && in_the_way(in_row(row)) != others.end()) --row;
  QRectF box = in_row(row);
  for (auto other = in_the_way(box); other != others.end(); other = in_the_way(box))
    box.moveLeft(other->box.right() + 4);
  box.setRight(std::min(box.right(), frame.area().right()));
  return box;
}

class NotePainter {
 public:
  NotePainter(QPainter& painter, const Frame& frame, std::size_t pane)
      : painter_(painter), frame_(frame), pane_(pane), placed_(frame.layout().panes[pane]) {}

  /// `label` is null if it has none, or if there was no room for it.
  void paint(const Note& note, const NoteLabel* label) const {
    if (!frame_.has_in_view(note.time())) return;
    painter_.setRenderHint(QPainter::Antialiasing);
    const QPointF point = paint_shape(note, label);
    if (label == nullptr) return;
    const QRectF& box = label->box;
    painter_.setPen(QPen(theme().note(), note.kind == NoteKind::Text ? 1.2 : 0.7));
    painter_.drawLine(
        QPointF(std::clamp(point.x(), box.left() + 4, box.right() - 4), std::min(point.y(), box.bottom())),
        point);
  }

 private:
  double top_of_tracks() const {
    return frame_.y_of(placed_.top + placed_.note_rows * TrackLayout::note_row_height);
  }

  /// On the upper or the lower edge of a track, clear of the words on its bars. Where the track is hidden, it
  /// is at the top of the tracks.
  QPointF anchor(Nanoseconds time, const std::string& track, bool below = false) const {
    const PlacedTrack* placed = frame_.find_track_or_rank(track, pane_);
    const QRectF area = placed == nullptr ? QRectF(0, top_of_tracks(), 0, 0) : frame_.track_area(*placed);
    return {frame_.x_within(time), std::min(below ? area.bottom() : area.top(), frame_.area().bottom())};
  }

  // Each of these returns the point that the note's label is tied to.
  QPointF paint_shape(const Note& note, const NoteLabel* label) const {
    if (note.kind == NoteKind::Text) return paint_dot(note);
    return note.kind == NoteKind::Span ? paint_span(note, label) : paint_own_arrow(note);
  }

  QPointF paint_dot(const Note& note) const {
    const QPointF point = anchor(note.start, note.track);
    painter_.setPen(QPen(theme().paper, 1));
    painter_.setBrush(theme().note());
    painter_.drawEllipse(point, 3, 3);
    return point;
  }

  QPointF paint_span(const Note& note, const NoteLabel* label) const {
    const double left = frame_.x_within(note.start);
    const double right = std::max(left + 1, frame_.x_within(note.end));
    const double top = label == nullptr ? top_of_tracks() : label->box.center().y();
    const double bottom = std::min(frame_.area().bottom(), frame_.y_of(placed_.bottom));
    painter_.fillRect(QRectF(QPointF(left, top), QPointF(right, bottom)), with_alpha(theme().note(), 20));
    painter_.setPen(QPen(theme().note(), 1));
    painter_.drawPolyline(QPolygonF({{left, bottom}, {left, top}, {right, top}, {right, bottom}}));
    return {std::clamp(label == nullptr ? left : label->box.center().x(), left, right), top};
  }

  QPointF paint_own_arrow(const Note& note) const {
    const double start = anchor(note.start, note.track).y();
    const double end = anchor(note.end, note.end_track).y();
    // Between neighbouring tracks there is no room for an arrow, so it starts a little inside its bars.
    const auto inside = [&](Nanoseconds time, const std::string& track, bool below) {
      return (3 * anchor(time, track, below) + anchor(time, track, !below)) / 4;
    };
    const QPointF from = inside(note.start, note.track, start < end);
    const QPointF to = inside(note.end, note.end_track, end < start);
    painter_.setPen(QPen(with_alpha(theme().paper, 190), 4.5, Qt::SolidLine, Qt::RoundCap));
    painter_.drawLine(from, to);
    paint_arrow(painter_, from, to, QPen(theme().note(), 2), false);
    return (from + to) / 2;
  }

  QPainter& painter_;
  const Frame& frame_;
  std::size_t pane_;
  const PlacedPane& placed_;
};

}  // namespace

std::vector<NoteLabel> note_labels(const Frame& frame) {
  constexpr double narrowest = 20;
  std::vector<NoteLabel> labels;
  for (std::size_t pane = 0; pane < frame.scene().panes.size() && frame.scene().tracks.shows("notes");
       ++pane) {
    const PlacedPane& placed = frame.layout().panes[pane];
    if (frame.y_of(placed.top) > frame.area().bottom()) continue;
    const std::vector<Note>& notes = frame.scene().panes[pane].notes;
    std::vector<std::size_t> order(notes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t each) { return notes[each].start; });
    for (const std::size_t each : order) {
      const Note& note = notes[each];
      const QString text = label_text(note);
      if (text.isEmpty() || !frame.has_in_view(note.time())) continue;
      const double x = note.label_at ? frame.x_within(*note.label_at)
                                     : (frame.x_within(note.start) + frame.x_within(note.end)) / 2;
      if (const QRectF box = place_label(frame, placed, text, x, labels); box.width() > narrowest)
        labels.push_back({pane, each, box, text});
    }
  }
  return labels;
}

void paint_notes(QPainter& painter, const Frame& frame) {
  const Scene& scene = frame.scene();
  if (!scene.tracks.shows("notes")) return;
  const std::vector<NoteLabel> labels = note_labels(frame);
  for (std::size_t pane = 0; pane < scene.panes.size(); ++pane) {
    if (frame.y_of(frame.layout().panes[pane].top) > frame.area().bottom()) continue;
    const NotePainter notes(painter, frame, pane);
    for (std::size_t note = 0; note < scene.panes[pane].notes.size(); ++note) {
      const auto label = std::ranges::find_if(
          labels, [&](const NoteLabel& each) { return each.pane == pane && each.note == note; });
      notes.paint(scene.panes[pane].notes[note], label == labels.end() ? nullptr : &*label);
    }
    if (pane == scene.current_pane && scene.unfinished_arrow) notes.paint(*scene.unfinished_arrow, nullptr);
  }
  // Last, so that no line crosses them.
  for (const NoteLabel& label : labels)
    paint_pill(painter, label.box, label.text, ui_font(12, true), theme().note(), theme().paper);
}

}  // namespace copyscope
