// Shapes that timelines and pictures are made of. None relies on clipping, which Qt's SVG does not keep.
#pragma once

#include <QColor>
#include <QPen>
#include <QRectF>
#include <span>

class QPainter;

namespace copyscope {

QColor with_alpha(QColor colour, int alpha);

/// Thin diagonal lines, which continue from one box to the next.
void paint_hatching(QPainter& painter, const QRectF& box, const QColor& colour);

/// Boxes from left to right. In a vector picture those that touch become one shape, with no seams.
void paint_columns(QPainter& painter, std::span<const QRectF> columns, const QColor& colour);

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
