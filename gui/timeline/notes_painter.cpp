// What people have added to a timeline. Text stands in rows above the tracks, where it hides no event.
#include <QPainter>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

class NotePainter {
 public:
  NotePainter(QPainter& painter, const Frame& frame, std::size_t pane)
      : painter_(painter), frame_(frame), pane_(pane), placed_(frame.layout().panes[pane]) {}

  void add(const Note& note) {
    if (frame_.x_of(note.time().end) < frame_.area().left() ||
        frame_.x_of(note.time().start) > frame_.area().right())
      return;
    note.kind == NoteKind::Text   ? add_text(note)
    : note.kind == NoteKind::Span ? add_span(note)
                                  : add_arrow(note);
  }

  /// Last, so that no line crosses them.
  void paint_labels() const {
    for (const auto& [box, text] : labels_)
      paint_pill(painter_, box, text, font_, theme().note(), theme().paper);
  }

 private:
  /// Where a track is hidden, its notes point at the top of the tracks.
  QPointF anchor(Nanoseconds time, const std::string& track) const {
    const PlacedTrack* placed = frame_.find_track_or_rank(track, pane_);
    const double y = placed == nullptr
                         ? frame_.y_of(placed_.top + placed_.note_rows * TrackLayout::note_row_height)
                         : frame_.track_area(*placed).center().y();
    return {frame_.x_within(time), std::min(y, frame_.area().bottom())};
  }

  /// In the lowest row that has room, or else beside the label that is in its way.
  QRectF place_label(const QString& text, double x) {
    const int rows = TrackLayout::rows_of(text.count('\n') + 1);
    const auto in_row = [&](int row) {
      return pill_box(text, font_,
                      {x, frame_.y_of(placed_.top + (2 * row + rows) * TrackLayout::note_row_height / 2 - 1)},
                      frame_.area());
    };
    const auto in_the_way = [&](const QRectF& box) {
      return std::ranges::find_if(
          labels_, [&](const auto& other) { return other.first.adjusted(-3, 0, 3, 0).intersects(box); });
    };
    int row = std::max(0, placed_.note_rows - rows);
    while (row > 0 && in_the_way(in_row(row)) != labels_.end()) --row;
    QRectF box = in_row(row);
    for (auto other = in_the_way(box); other != labels_.end(); other = in_the_way(box))
      box.moveLeft(other->first.right() + 4);
    box.setRight(std::min(box.right(), frame_.area().right()));
    if (box.width() > 20) labels_.emplace_back(box, text);
    return box;
  }

  void add_text(const Note& note) {
    const QPointF point = anchor(note.start, note.track);
    const QRectF box = place_label(qt_text(note.lines()), point.x());
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setPen(QPen(theme().note(), 1.2));
    painter_.drawLine(
        QPointF(std::clamp(point.x(), std::min(box.left(), box.right()), box.right()), box.bottom()), point);
    painter_.setPen(QPen(theme().paper, 1.2));
    painter_.setBrush(theme().note());
    painter_.drawEllipse(point, 3.5, 3.5);
  }

  void add_span(const Note& note) {
    const double left = frame_.x_within(note.start);
    const double right = std::max(left + 1, frame_.x_within(note.end));
    const QString length = duration_text(note.time().length());
    const double top =
        place_label(note.text.empty() ? length : qt_text(note.lines()) + " · " + length, (left + right) / 2)
            .center()
            .y();
    const double bottom = std::min(frame_.area().bottom(), frame_.y_of(placed_.bottom));
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.fillRect(QRectF(QPointF(left, top), QPointF(right, bottom)), with_alpha(theme().note(), 20));
    painter_.setPen(QPen(theme().note(), 1));
    painter_.drawPolyline(QPolygonF({{left, bottom}, {left, top}, {right, top}, {right, bottom}}));
  }

  void add_arrow(const Note& note) {
    const QPointF from = anchor(note.start, note.track);
    const QPointF to = anchor(note.end, note.end_track);
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setPen(QPen(with_alpha(theme().paper, 190), 4.5, Qt::SolidLine, Qt::RoundCap));
    painter_.drawLine(from, to);
    paint_arrow(painter_, from, to, QPen(theme().note(), 2), false);
    if (note.text.empty()) return;
    QRectF box = pill_box(qt_text(note.lines()), font_, (from + to) / 2, frame_.area());
    // On a short arrow it would hide the arrow.
    if (box.adjusted(-14, -8, 14, 8).contains(to))
      box = pill_box(qt_text(note.lines()), font_,
                     {std::max(from.x(), to.x()) + 10 + box.width() / 2, box.center().y()}, frame_.area());
    labels_.emplace_back(box, qt_text(note.lines()));
  }

  QPainter& painter_;
  const Frame& frame_;
  std::size_t pane_;
  const PlacedPane& placed_;
  QFont font_ = ui_font(12, true);
  std::vector<std::pair<QRectF, QString>> labels_;
};

}  // namespace

void paint_notes(QPainter& painter, const Frame& frame) {
  const Scene& scene = frame.scene();
  for (std::size_t pane = 0; pane < scene.panes.size(); ++pane) {
    if (frame.y_of(frame.layout().panes[pane].top) > frame.area().bottom()) continue;
    NotePainter notes(painter, frame, pane);
    std::vector<Note> in_order = scene.panes[pane].notes;
    std::ranges::stable_sort(in_order, {}, &Note::start);
    for (const Note& note : in_order) notes.add(note);
    if (pane == 0 && scene.unfinished_arrow) notes.add(*scene.unfinished_arrow);
    notes.paint_labels();
  }
}

}  // namespace copyscope
