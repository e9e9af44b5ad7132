#include "gui/timeline/shapes.h"

#include <QPaintEngine>
#include <QPainter>
#include <QPainterPath>
#include <cmath>

#include "gui/theme/theme.h"

namespace copyscope {
namespace {

/// Where a corner would lie on a straight edge, it moves the last one instead.
void add_corner(QPolygonF& outline, QPointF corner) {
  const qsizetype count = outline.size();
  if (count >= 2 && outline[count - 1].y() == corner.y() && outline[count - 2].y() == corner.y()) {
    outline.back() = corner;
  } else if (count == 0 || outline.back() != corner) {
    outline.append(corner);
  }
}

QPolygonF outline_of(std::span<const QRectF> columns) {
  const auto rounded = [](double x, double y) { return QPointF(x, std::round(2 * y) / 2); };
  QPolygonF outline;
  for (const QRectF& column : columns) {
    add_corner(outline, rounded(column.left(), column.top()));
    add_corner(outline, rounded(column.right(), column.top()));
  }
  for (std::size_t i = columns.size(); i-- > 0;) {
    add_corner(outline, rounded(columns[i].right(), columns[i].bottom()));
    add_corner(outline, rounded(columns[i].left(), columns[i].bottom()));
  }
  return outline;
}

}  // namespace

QPen outline_if_pale(const QColor& colour) {
  constexpr int pale_above = 215;
  return colour.lightness() > pale_above ? QPen(theme().line, 0.7) : QPen(Qt::NoPen);
}

void paint_hatching(QPainter& painter, const QRectF& box, const QColor& colour) {
  constexpr double spacing = 6;
  QList<QLineF> lines;
  // Each line is where x + y has one value.
  for (int line = static_cast<int>(std::ceil((box.left() + box.top()) / spacing));
       line * spacing < box.right() + box.bottom(); ++line) {
    const double sum = line * spacing;
    const double left = std::max(box.left(), sum - box.bottom());
    const double right = std::min(box.right(), sum - box.top());
    lines.append({left, sum - left, right, sum - right});
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colour, 1, Qt::SolidLine, Qt::FlatCap));
  painter.drawLines(lines);
}

void paint_columns(QPainter& painter, std::span<const QRectF> columns, const QColor& colour) {
  const bool raster = painter.paintEngine()->type() == QPaintEngine::Raster;
  painter.setRenderHint(QPainter::Antialiasing, !raster);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  // On pixels, columns that round to the same height are filled as one.
  const double pixels = painter.deviceTransform().m22();
  const auto is_apart = [raster, pixels](const QRectF& a, const QRectF& b) {
    return a.right() != b.left() || (raster && (qRound(a.top() * pixels) != qRound(b.top() * pixels) ||
                                                qRound(a.bottom() * pixels) != qRound(b.bottom() * pixels)));
  };
  while (!columns.empty()) {
    const std::size_t count = std::min<std::size_t>(
        columns.size(), std::ranges::adjacent_find(columns, is_apart) - columns.begin() + 1);
    const QRectF whole(columns.front().topLeft(), columns[count - 1].bottomRight());
    if (raster) {
      painter.fillRect(whole, colour);
    } else if (count == 1) {
      painter.drawRect(whole);
    } else {
      painter.drawPolygon(outline_of(columns.first(count)));
    }
    columns = columns.subspan(count);
  }
}

void paint_collective_outline(QPainter& painter, const QRectF& box) {
  // In a narrower box, the lines at its ends would hide all of it.
  constexpr double least_width_for_ends = 4;
  if (box.height() <= 2) return;
  const QColor colour = theme().look == Look::Greyscale ? theme().text : theme().ink(LaneKind::Communication);
  painter.setRenderHint(QPainter::Antialiasing, false);
  for (const double y : {box.top(), box.bottom() - 1})
    painter.fillRect(QRectF(box.left(), y, box.width(), 1), colour);
  if (box.width() < least_width_for_ends) return;
  for (const double x : {box.left(), box.right() - 1})
    painter.fillRect(QRectF(x, box.top(), 1, box.height()), colour);
}

void paint_waiting(QPainter& painter, const QRectF& box) {
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.fillRect(box, theme().ink(LaneKind::Waiting));
  paint_collective_outline(painter, box);
}

void paint_rank_label(QPainter& painter, const QRectF& box, const RankLabel& label) {
  const QFont font = ui_font(box.height() < 14 ? 11 : 12, label.is_lead);
  QRectF rest = box;
  if (label.is_late) {
    constexpr double mark_width = 32;
    QRectF mark(box.right() - mark_width, 0, mark_width, std::min(15.0, box.height()));
    mark.moveTop(box.center().y() - mark.height() / 2);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().bad);
    painter.drawRoundedRect(mark, 4, 4);
    paint_text(painter, mark, "late", ui_font(10, true), theme().paper, Qt::AlignHCenter);
    rest.setRight(mark.left() - 4);
  } else if (!label.title.endsWith(label.aside) &&
             QFontMetricsF(font).horizontalAdvance(label.title + label.aside) < box.width()) {
    paint_text(painter, box, label.aside, ui_font(10), theme().muted, Qt::AlignRight);
  }
  paint_text(painter, rest, label.title, font, label.is_current ? theme().accent : theme().text);
}

void paint_arrow(QPainter& painter, QPointF from, QPointF to, const QPen& pen, bool curved) {
  const QPointF bend(0, (to.y() - from.y()) / 2);
  const QPointF before = curved && std::abs(bend.y()) > 2 ? to - bend : from;
  if (QLineF(before, to).length() < 1) return;
  const QPointF ahead = (to - before) / QLineF(before, to).length() * (3 + 2.2 * pen.widthF());
  const QPointF aside(-ahead.y() / 2, ahead.x() / 2);
  QPainterPath path(from);
  if (before == from) {
    path.lineTo(to - ahead);
  } else {
    path.cubicTo(from + bend, before - ahead, to - ahead);
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(pen);
  painter.setBrush(Qt::NoBrush);
  painter.drawPath(path);
  painter.setPen(Qt::NoPen);
  painter.setBrush(pen.color());
  painter.drawPolygon(QPolygonF({to, to - ahead + aside, to - ahead - aside}));
}

void paint_text(QPainter& painter, const QRectF& box, const QString& text, const QFont& font,
                const QColor& colour, Qt::Alignment alignment) {
  painter.setFont(font);
  painter.setPen(colour);
  // Eliding lays the text out a second time, which a text that fits in the widest of letters can be spared.
  constexpr double widest_letter_in_ems = 1.5;
  const bool surely_fits =
      widest_letter_in_ems * font.pixelSize() * static_cast<double>(text.size()) <= box.width();
  painter.drawText(
      box, static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip,
      surely_fits ? text : QFontMetricsF(font).elidedText(text, Qt::ElideRight, box.width() + 1));
}

QRectF pill_box(const QString& text, const QFont& font, QPointF centre, const QRectF& within) {
  const QSizeF size = QFontMetricsF(font).size(0, text);
  QRectF box(0, 0, std::min(within.width(), std::ceil(size.width()) + 14),
             (font.pixelSize() + 3) * static_cast<double>(text.count('\n') + 1) + 4);
  box.moveCenter(centre);
  box.moveLeft(std::clamp(box.left(), within.left(), std::max(within.left(), within.right() - box.width())));
  return box;
}

void paint_pill(QPainter& painter, const QRectF& box, const QString& text, const QFont& font,
                const QColor& colour, const QColor& ground) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colour, 1));
  painter.setBrush(ground);
  painter.drawRoundedRect(box, 4, 4);
  // A pill of one colour has black or white text.
  constexpr int light_above = 140;
  const QColor contrast = ground.lightness() > light_above ? Qt::black : Qt::white;
  QRectF line(box.left() + 6, box.top() + 2, box.width() - 12, font.pixelSize() + 3);
  for (const QString& part : text.split('\n')) {
    paint_text(painter, line, part, font, colour == ground ? contrast : colour, Qt::AlignHCenter);
    line.translate(0, line.height());
  }
}

}  // namespace copyscope
