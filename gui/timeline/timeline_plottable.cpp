#include "gui/timeline/timeline_plottable.h"

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/row_painter.h"

namespace copyscope {
namespace {

constexpr double label_left = 20;
constexpr int top_padding = 4;

}  // namespace

TimelinePlottable::TimelinePlottable(QCustomPlot& plot) : QCPAbstractPlottable(plot.xAxis2, plot.yAxis) {
  setSelectable(QCP::stNone);
}

Viewport TimelinePlottable::view() const {
  return {keyAxis()->range().lower, keyAxis()->range().upper, std::max(1, keyAxis()->axisRect()->width())};
}

TrackLayout TimelinePlottable::track_layout() const {
  return content.index
             ? lay_out_tracks(*content.index, content.grouping, keyAxis()->axisRect()->height() - top_padding)
             : TrackLayout();
}

QRectF TimelinePlottable::row_area(const PlacedTrack& placed, std::size_t row) const {
  const QRect area = keyAxis()->axisRect()->rect();
  const int top =
      area.top() + top_padding - content.scroll + placed.top + static_cast<int>(row) * placed.row_height;
  const int parting = placed.track->rows.size() > 1 && placed.row_height > 3 ? 1 : 0;
  return QRect(area.left(), top, area.width(), placed.row_height - parting);
}

std::optional<TimelineItem> TimelinePlottable::item_at(QPointF position) const {
  constexpr double reach = 4;
  const QRectF area = keyAxis()->axisRect()->rect();
  const Row* row = area.contains(position)
                       ? track_layout().row_at(position.y() - area.top() - top_padding + content.scroll)
                       : nullptr;
  return row == nullptr ? std::nullopt : item_near(*row, view(), position.x() - area.left(), reach);
}

std::vector<QRectF> TimelinePlottable::boxes_of(const TimelineItem& item) const {
  std::vector<QRectF> boxes;
  const Viewport shown = view();
  // Just outside the view, so that an outline's cut edge is not seen.
  const auto x_near = [&](Nanoseconds time) { return std::clamp(shown.x_of(time), -8.0, shown.width + 8.0); };
  for (const PlacedTrack& placed : track_layout().tracks) {
    for (std::size_t row = 0; row < placed.track->rows.size(); ++row) {
      if (!row_holds(placed.track->rows[row], item)) continue;
      const QRectF area = row_area(placed, row);
      boxes.emplace_back(area.left() + x_near(item.time.start), area.top(),
                         std::max(1.0, x_near(item.time.end) - x_near(item.time.start)), area.height());
    }
  }
  return boxes;
}

void TimelinePlottable::draw_tracks(QPainter& painter) const {
  const QRectF area = keyAxis()->axisRect()->rect();
  const double label_width = area.left() - label_left - 8;
  const TrackLayout layout = track_layout();
  painter.setFont(ui_font(12, true));
  painter.setPen(theme().text);
  for (const PlacedHeading& heading : layout.headings) {
    painter.drawText(QRectF(label_left, area.top() + top_padding - content.scroll + heading.top, label_width,
                            TrackLayout::heading_height),
                     Qt::AlignVCenter, heading.text);
  }
  for (const PlacedTrack& placed : layout.tracks) {
    const QRectF first = row_area(placed, 0);
    if (first.top() + placed.height() < area.top() || first.top() > area.bottom()) continue;
    painter.setFont(ui_font(12));
    painter.setPen(theme().muted);
    painter.drawText(QRectF(label_left, first.top() - 2, label_width, placed.height() + 4), Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(qt_text(placed.track->label), Qt::ElideRight,
                                                      static_cast<int>(label_width)));
    if (placed.track->group == TrackGroup::Summary || placed.track->group == TrackGroup::Stall)
      painter.fillRect(first, theme().grid);
    for (std::size_t row = 0; row < placed.track->rows.size(); ++row)
      paint_row(painter, row_area(placed, row), placed.track->rows[row], view(), content.index->trace);
  }
}

void TimelinePlottable::draw_outline(QPainter& painter, const TimelineItem& item, const QPen& pen) const {
  painter.setPen(pen);
  painter.setBrush(Qt::NoBrush);
  for (const QRectF& box : boxes_of(item)) painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), 2, 2);
}

void TimelinePlottable::draw(QCPPainter* plot_painter) {
  if (!content.index) return;
  // QCPPainter shifts antialiased drawing by half a pixel, which suits lines but blurs boxes.
  plot_painter->setAntialiasing(false);
  QPainter& painter = *plot_painter;
  const QRectF whole = parentPlot()->viewport();
  const QRectF area = keyAxis()->axisRect()->rect();
  paint_legend(painter, QRectF(QPointF(label_left, area.bottom()), QPointF(area.right(), whole.bottom())),
               *content.index);

  painter.setClipRect(QRectF(whole.left(), area.top(), whole.width(), area.height()));
  draw_tracks(painter);
  painter.setClipRect(area.adjusted(-2, 0, 2, 0));
  if (content.hovered) draw_outline(painter, *content.hovered, QPen(theme().muted, 1.5));
  for (const TimelineItem& item : content.related) draw_outline(painter, item, QPen(theme().accent, 2));
  if (content.selected) draw_outline(painter, *content.selected, QPen(theme().text, 2));
}

QRect TimelinePlottable::clipRect() const {
  return parentPlot()->viewport();
}

double TimelinePlottable::selectTest(const QPointF& position, bool /*only_selectable*/,
                                     QVariant* /*details*/) const {
  return item_at(position) ? 0 : -1;
}

QCPRange TimelinePlottable::getKeyRange(bool& found, QCP::SignDomain /*domain*/) const {
  found = content.index != nullptr;
  return {0, found ? static_cast<double>(content.index->trace.length()) : 1};
}

QCPRange TimelinePlottable::getValueRange(bool& found, QCP::SignDomain /*domain*/,
                                          const QCPRange& /*keys*/) const {
  found = false;
  return {};
}

void TimelinePlottable::drawLegendIcon(QCPPainter* painter, const QRectF& area) const {
  painter->fillRect(area, theme().ink(LaneKind::Upload));
}

}  // namespace copyscope
