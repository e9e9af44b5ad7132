#include "gui/timeline/legend.h"

#include <QPainter>

#include "gui/theme/theme.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

constexpr double swatch_room = 14;

/// The widths are kept, as every move of the pointer lays the legend out again with the same few words.
double legend_width(const QString& text) {
  static QHash<QString, double> widths;
  if (!widths.contains(text)) widths[text] = QFontMetricsF(ui_font(11)).horizontalAdvance(text);
  return widths[text];
}

/// Whether every pane is a job's, with all its tracks folded into those of its ranks.
bool shows_only_ranks(const Scene& scene) {
  return scene.tracks.folded.empty() && scene.tracks.pinned.empty() &&
         std::ranges::all_of(scene.panes, [](const Pane& pane) {
           return !pane.index->tracks.empty() && pane.index->tracks.back().rank != none;
         });
}

}  // namespace

bool Legend::has_room_for(const QString& text) const {
  return next_.x() + swatch_room + legend_width(text) <= width_;
}

void Legend::add(const QColor& colour, const QString& name, bool hatched) {
  const double width = swatch_room + legend_width(name);
  if (next_.x() > 0 && next_.x() + width > width_) next_ = {0, next_.y() + line_height};
  entries_.push_back({colour, name, hatched, next_});
  next_.rx() += std::ceil(width) + 12;
}

void Legend::add_waiting(const QString& name) {
  add({}, name);
  entries_.back().is_waiting = true;
}

void Legend::paint(QPainter& painter, QPointF corner) const {
  for (const Entry& entry : entries_) {
    const QRectF line(corner + entry.at + QPointF(0, 3), QSizeF(width_ - entry.at.x(), line_height));
    const QRectF swatch(line.left(), line.top() + 4, 10, 10);
    if (entry.colour.isValid()) {
      painter.setRenderHint(QPainter::Antialiasing);
      painter.setPen(outline_if_pale(entry.colour));
      painter.setBrush(entry.colour);
      painter.drawRoundedRect(swatch, 2, 2);
    }
    if (entry.is_waiting) paint_waiting(painter, swatch);
    if (theme().look == Look::Greyscale && entry.colour == theme().ink(LaneKind::Communication))
      paint_collective_outline(painter, swatch);
    if (entry.hatched) paint_hatching(painter, swatch, theme().paper);
    paint_text(painter, line.adjusted(swatch_room, 0, 0, 0), entry.name, ui_font(11), theme().muted);
  }
}

Legend timeline_legend(const Scene& scene, int width) {
  if (!scene.tracks.shows("legend")) return Legend(width);
  std::set<LaneKind> used;
  std::optional<LaneKind> pageable;
  for (const Pane& pane : scene.panes) {
    used.insert(pane.index->kinds.begin(), pane.index->kinds.end());
    if (!pageable) pageable = pane.index->pageable;
  }
  if (shows_only_ranks(scene)) {
    for (const LaneKind kind : {LaneKind::Overlap, LaneKind::Idle, LaneKind::Call, LaneKind::Sync,
                                LaneKind::HostWork, LaneKind::Overhead, LaneKind::Range})
      used.erase(kind);
  }
  const std::initializer_list<std::pair<LaneKind, const char*>> names{
      {LaneKind::Upload, "upload"},
      {LaneKind::Kernel, "kernel"},
      {LaneKind::Communication, "communication"},
      {LaneKind::Waiting, "waits for a rank"},
      {LaneKind::Download, "download"},
      {LaneKind::LocalCopy, "local copy"},
      {LaneKind::Memset, "memset"},
      {LaneKind::Overlap, "overlap"},
      {LaneKind::Idle, "idle"},
      {LaneKind::Call, "call"},
      {LaneKind::Sync, "host waits"},
      {LaneKind::HostWork, "CPU work"},
      {LaneKind::Overhead, "driver"},
      {LaneKind::Range, "range"}};
  Legend legend(width);
  for (const auto& [kind, name] : names) {
    if (!used.contains(kind)) continue;
    if (kind == LaneKind::Waiting) {
      legend.add_waiting(name);
    } else {
      legend.add(theme().ink(kind), name);
    }
  }
  if (pageable) legend.add(theme().ink(*pageable), "pageable", true);
  const QString hint = "A low bar stands for many short events: the lower, the more time between them.";
  constexpr EventId fewest_that_crowd = 400;
  const bool is_crowded = std::ranges::any_of(
      scene.panes, [](const Pane& pane) { return pane.index->trace.size() > fewest_that_crowd; });
  if (!used.empty() && is_crowded && legend.has_room_for(hint)) legend.add({}, hint);
  return legend;
}

}  // namespace copyscope
