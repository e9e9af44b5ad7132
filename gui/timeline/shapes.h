// Shapes that timelines and pictures are made of. None relies on clipping, which Qt's SVG does not keep.
#pragma once

#include <QColor>
#include <QPen>
#include <QRectF>
#include <span>

class QPainter;

namespace copyscope {

/// A thin pen for a box whose colour would be lost on white paper, and otherwise none.
QPen outline_if_pale(const QColor& colour);

/// Thin diagonal lines, which continue from one box to the next.
void paint_hatching(QPainter& painter, const QRectF& box, const QColor& colour);

/// Boxes from left to right. In a vector picture those that touch become one shape, with no seams.
void paint_columns(QPainter& painter, std::span<const QRectF> columns, const QColor& colour);

/// Where there is no colour, this is what tells communication from other work.
void paint_collective_outline(QPainter& painter, const QRectF& box);
/// Waiting for other ranks is a hollow bar, which differs from a full one without any colour.
void paint_waiting(QPainter& painter, const QRectF& box);

/// A rank's name in the margin of a view. Beside it stands `aside`, if there is room, or else the mark of the
/// rank that the others wait for.
struct RankLabel {
  QString title;
  QString aside{};
  bool is_late = false;
  bool is_lead = false;     ///< The verdict and the findings are about it.
  bool is_current = false;  ///< It was chosen last.
};
void paint_rank_label(QPainter& painter, const QRectF& box, const RankLabel& label);

/// A curve that leaves and arrives vertically, or a straight line.
void paint_arrow(QPainter& painter, QPointF from, QPointF to, const QPen& pen, bool curved);

/// One line, vertically centred, that ends in "…" where it has no room.
void paint_text(QPainter& painter, const QRectF& box, const QString& text, const QFont& font,
                const QColor& colour, Qt::Alignment alignment = Qt::AlignLeft);

/// The box of a label, of one line or more, that is centred on `centre`, moved and cut to lie between the
/// sides of `within`.
QRectF pill_box(const QString& text, const QFont& font, QPointF centre, const QRectF& within);
void paint_pill(QPainter& painter, const QRectF& box, const QString& text, const QFont& font,
                const QColor& colour, const QColor& ground);

}  // namespace copyscope
