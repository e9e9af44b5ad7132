#include "gui/timeline/row_painter.h"

#include <QPainter>
#include <set>

#include "engine/report/item_details.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

/// Pageable copies are hatched, so that the difference survives print and colour blindness.
void paint_hatching(QPainter& painter, const QRectF& box) {
  QColor stripe = theme().paper;
  stripe.setAlpha(150);
  painter.fillRect(box, QBrush(stripe, Qt::BDiagPattern));
}

void paint_bar_label(QPainter& painter, const QRectF& box, const Lane& lane, std::size_t item,
                     const Trace& trace) {
  const QFontMetricsF metrics(painter.font());
  for (const std::string& label : item_labels(trace, {lane.kind(), lane.time(item), lane.event(item)})) {
    const QString text = qt_text(label);
    const double width = metrics.horizontalAdvance(text);
    if (width + 5 > box.width()) continue;
    const QRectF room(box.center().x() - width / 2 - 2, box.top(), width + 4, box.height());
    if (lane.pageable()) painter.fillRect(room, theme().ink(lane.kind()));
    painter.setPen(theme().on_ink(lane.kind()));
    painter.drawText(room, Qt::AlignCenter | Qt::TextSingleLine, text);
    return;
  }
}

void paint_bar(QPainter& painter, const QRectF& area, const Bar& bar, const Trace& trace) {
  QRectF box(area.left() + bar.left, area.top(), bar.right - bar.left, area.height());
  const QColor ink = theme().ink(bar.lane->kind());
  if (box.width() < 5) {
    painter.fillRect(box, ink);
  } else {
    // Back-to-back events would otherwise read as one.
    box.adjust(0.35, 0, -0.35, 0);
    painter.setPen(Qt::NoPen);
    painter.setBrush(ink);
    painter.drawRoundedRect(box, 2, 2);
  }
  if (bar.lane->pageable()) paint_hatching(painter, box);
  if (box.width() >= 14 && box.height() >= 13) paint_bar_label(painter, box, *bar.lane, bar.item, trace);
}

void paint_slivers(QPainter& painter, const QRectF& area, const std::vector<Sliver>& slivers) {
  const auto column = [&](const Sliver& sliver, double top, double height) {
    return QRectF(area.left() + sliver.x, top, 1, height);
  };
  // The pale ground shows that something is there, however small its share.
  for (const Sliver& sliver : slivers) {
    QColor ground = theme().ink(sliver.lane->kind());
    ground.setAlpha(sliver.lane->kind() == LaneKind::Idle ? 70 : 40);
    if (sliver.bottom == 0) painter.fillRect(column(sliver, area.top(), area.height()), ground);
  }
  for (const Sliver& sliver : slivers) {
    constexpr double least_height = 2;
    const double height = std::clamp((sliver.top - sliver.bottom) * area.height(), least_height,
                                     std::max(least_height, area.height()));
    const QRectF box =
        column(sliver, std::max(area.top(), area.bottom() - sliver.bottom * area.height() - height), height);
    painter.fillRect(box, theme().ink(sliver.lane->kind()));
    if (sliver.lane->pageable()) paint_hatching(painter, box);
  }
}

}  // namespace

void paint_row(QPainter& painter, const QRectF& area, const Row& row, const Viewport& view,
               const Trace& trace) {
  const RowGeometry geometry = row_geometry(row, view);
  painter.setRenderHint(QPainter::Antialiasing, false);
  paint_slivers(painter, area, geometry.slivers);
  painter.setRenderHint(QPainter::Antialiasing, true);
  painter.setFont(ui_font(11));
  for (const Bar& bar : geometry.bars) paint_bar(painter, area, bar, trace);
}

void paint_legend(QPainter& painter, const QRectF& area, const LaneIndex& index) {
  std::set<LaneKind> used;
  bool pageable = false;
  for (const Track& track : index.tracks) {
    for (const Row& row : track.rows) {
      for (const Lane& lane : row.lanes) {
        if (lane.size() > 0) used.insert(lane.kind());
        pageable = pageable || lane.pageable();
      }
    }
  }
  painter.setFont(ui_font(11));
  const QFontMetricsF metrics(painter.font());
  double x = area.left();
  const auto entry = [&](const QColor& colour, const char* name, bool hatched) {
    const QRectF swatch(x, area.center().y() - 5, 10, 10);
    const double width = metrics.horizontalAdvance(name);
    if (swatch.right() + 4 + width > area.right()) return;
    painter.fillRect(swatch, colour);
    if (hatched) paint_hatching(painter, swatch);
    painter.setPen(theme().muted);
    painter.drawText(QRectF(swatch.right() + 4, area.top(), width + 2, area.height()), Qt::AlignVCenter,
                     name);
    x = swatch.right() + width + 16;
  };
  const std::initializer_list<std::pair<LaneKind, const char*>> names{
      {LaneKind::Upload, "upload"},     {LaneKind::Kernel, "kernel"},
      {LaneKind::Download, "download"}, {LaneKind::LocalCopy, "local copy"},
      {LaneKind::Memset, "memset"},     {LaneKind::Overlap, "overlap"},
      {LaneKind::Idle, "idle"},         {LaneKind::Call, "call"},
      {LaneKind::Sync, "host waits"},   {LaneKind::HostWork, "CPU work"}};
  for (const auto& [kind, name] : names) {
    if (used.contains(kind)) entry(theme().ink(kind), name, false);
  }
  if (pageable) entry(theme().ink(LaneKind::Upload), "pageable", true);
  const QString hint = "Where events are thinner than a pixel, height is the busy share.";
  if (x + metrics.horizontalAdvance(hint) < area.right())
    painter.drawText(area, Qt::AlignRight | Qt::AlignVCenter, hint);
}

}  // namespace copyscope
