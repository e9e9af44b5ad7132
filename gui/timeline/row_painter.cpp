#include "gui/timeline/row_painter.h"

#include <QHash>
#include <QPainter>
#include <QStaticText>

#include "engine/app/report/item_details.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

constexpr double least_label_width = 14;
constexpr double least_label_width_in_a_rank = 58;
constexpr double least_label_height = 12.5;
/// A narrower bar is not offered its longest labels.
constexpr double least_width_for_long_labels = 70;
/// No character of a label is narrower on average, which spares laying out those that cannot fit.
constexpr double least_letter_width = 4.5;

/// Laying text out costs far more than drawing it, and the next frame has mostly the same labels.
const QStaticText& laid_out(const QString& text) {
  constexpr qsizetype most_kept = 4000;
  static QHash<QString, QStaticText> kept;
  if (const auto found = kept.constFind(text); found != kept.cend()) return *found;
  if (kept.size() > most_kept) kept.clear();
  QStaticText& fresh = kept[text];
  fresh.setTextFormat(Qt::PlainText);
  fresh.setText(text.simplified());
  fresh.prepare({}, ui_font(11));
  return fresh;
}

struct BarLabel {
  QRectF box;
  std::vector<std::string> texts;  ///< The fullest first.
  QColor ground;
  bool hatched = false;
  bool may_be_cut = false;
};

void paint_label(QPainter& painter, const BarLabel& label) {
  constexpr double padded_from = 24;
  constexpr double least_room_for_a_cut_label = 36;
  constexpr double usual_letter_width = 6.2;
  const double room = label.box.width() - (label.box.width() < padded_from ? 0.5 : 5);
  const auto fits = [&](const QString& text) {
    return static_cast<double>(text.size()) * least_letter_width <= room &&
           laid_out(text).size().width() <= room;
  };
  const auto found =
      std::ranges::find_if(label.texts, [&](const std::string& text) { return fits(qt_text(text)); });
  QString text = found == label.texts.end() ? "" : qt_text(*found);
  if (text.isEmpty() && label.may_be_cut && room > least_room_for_a_cut_label) {
    // Lengths go in steps of four, so that the same labels recur and are laid out only once.
    text = qt_text(label.texts.front()).left(static_cast<qsizetype>(room / usual_letter_width) / 4 * 4) + "…";
    if (!fits(text)) return;
  }
  if (text.isEmpty()) return;
  const QStaticText& shaped = laid_out(text);
  const QPointF corner = label.box.center() - QPointF(shaped.size().width(), shaped.size().height()) / 2;
  if (label.hatched)
    painter.fillRect(QRectF(corner.x() - 2, label.box.top(), shaped.size().width() + 4, label.box.height()),
                     label.ground);
  painter.setPen(text_on(label.ground));
  painter.drawStaticText(QPointF(std::round(corner.x()), corner.y()), shaped);
}

/// Rounded corners are slow, and only show on a wide bar.
void paint_boxes(QPainter& painter, const std::vector<QRectF>& boxes, const QColor& ink,
                 bool may_round = true) {
  constexpr double rounded_from = 48;
  constexpr double parted_from = 7;
  std::vector<QRectF> plain;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(ink);
  for (const QRectF& box : boxes) {
    // Back-to-back events would otherwise read as one.
    const double parting = box.width() < parted_from ? 0 : 0.5;
    if (may_round && box.width() >= rounded_from) {
      painter.drawRoundedRect(box.adjusted(parting, 0, -parting, 0), 2, 2);
    } else {
      plain.push_back(box.adjusted(parting, 0, -parting, 0));
    }
  }
  paint_columns(painter, plain, ink);
}

void paint_slivers(QPainter& painter, const QRectF& area, const Lane& lane, std::span<const Sliver> slivers,
                   std::vector<QRectF>& covered) {
  constexpr double least_height = 2;
  std::vector<QRectF> grounds;
  std::vector<QRectF> columns;
  columns.reserve(slivers.size());
  for (const Sliver& sliver : slivers) {
    const QRectF whole(area.left() + sliver.x, area.top(), 1, area.height());
    // The pale ground shows that something is there, however small its share.
    if (sliver.bottom == 0) grounds.push_back(whole);
    if (lane.pageable()) covered.push_back(whole);
    const double height = std::clamp((sliver.top - sliver.bottom) * area.height(), least_height,
                                     std::max(least_height, area.height()));
    columns.emplace_back(whole.left(),
                         std::max(area.top(), area.bottom() - sliver.bottom * area.height() - height), 1,
                         height);
  }
  const QColor ink = theme().ink(lane.kind());
  paint_columns(painter, grounds, with_alpha(ink, lane.kind() == LaneKind::Idle ? 70 : 40));
  // The share of a lone event is too small to see, so it gets a tick of full height.
  constexpr double lone_beyond = 6;
  std::vector<QRectF> lone;
  for (std::size_t i = 0; i < grounds.size(); ++i) {
    const auto is_near = [&](std::size_t other) {
      return other < grounds.size() && std::abs(grounds[other].left() - grounds[i].left()) < lone_beyond;
    };
    if (!is_near(i - 1) && !is_near(i + 2)) lone.push_back(grounds[i]);
  }
  paint_columns(painter, lone, with_alpha(ink, 190));
  paint_columns(painter, columns, ink);
}

/// Pageable copies are hatched, so that the difference survives print and colour blindness.
void hatch_over(QPainter& painter, std::vector<QRectF> boxes) {
  std::ranges::sort(boxes, {}, &QRectF::left);
  for (auto box = boxes.begin(); box != boxes.end();) {
    QRectF run = *box;
    for (++box; box != boxes.end() && box->left() <= run.right() + 1; ++box) run |= *box;
    paint_hatching(painter, run, with_alpha(theme().paper, 170));
  }
}

/// A blocking copy's call is drawn as waiting for as long as earlier work held its copy up.
void add_split_labels(QPainter& painter, BarLabel whole, const TimelineItem& call, const BlockingSplit& split,
                      double ready_x, std::vector<BarLabel>& labels) {
  const std::string name = whole.texts.front();
  BarLabel waiting = whole;
  waiting.box.setRight(std::clamp(ready_x, whole.box.left(), whole.box.right()));
  waiting.ground = theme().ink(LaneKind::Sync);
  const std::string waited = "waiting " + format_duration(static_cast<double>(split.waiting));
  waiting.texts = {name + " · " + waited, name + " · waiting", waited, "waiting"};
  waiting.may_be_cut = false;
  paint_boxes(painter, {waiting.box}, waiting.ground);
  whole.box.setLeft(waiting.box.right());
  const std::string moved = "moving " + format_duration(static_cast<double>(split.moving));
  constexpr double slight_share = 0.05;
  whole.texts = ratio(split.waiting, call.time.length()) < slight_share
                    ? std::vector{name + " · " + moved, name}
                    : std::vector{name + " · " + moved, moved, std::string("moving")};
  whole.may_be_cut = false;
  labels.insert(labels.end(), {waiting, whole});
}

/// Of collectives that are thinner than a pixel, the share that waited is the pale top of their column.
void paint_waiting_slivers(QPainter& painter, const QRectF& area, const Lane& waiting, const PixelGrid& grid,
                           std::span<const Sliver> slivers) {
  if (slivers.empty()) return;
  const std::vector<double> shares = share_by_pixel(waiting, grid);
  std::vector<QRectF> columns;
  for (const Sliver& sliver : slivers) {
    const double height = std::min(shares[sliver.x], sliver.top - sliver.bottom) * area.height();
    if (height >= 0.5)
      columns.emplace_back(area.left() + sliver.x,
                           std::max(area.top(), area.bottom() - sliver.top * area.height()), 1, height);
  }
  paint_columns(painter, columns, theme().ink(LaneKind::Waiting));
}

/// Draws the part of a collective's bar in which it waited for the last rank, and returns that part.
QRectF paint_wait_for_ranks(QPainter& painter, const QRectF& bar, double ready_x) {
  QRectF waiting = bar;
  waiting.setRight(std::clamp(ready_x, bar.left(), bar.right()));
  if (waiting.width() >= 1) paint_waiting(painter, waiting);
  return waiting;
}

}  // namespace

void paint_row(QPainter& painter, const QRectF& area, const Track& track, const Row& row,
               const PixelGrid& grid, const LaneIndex& index, bool labelled) {
  const RowGeometry geometry = row_geometry(row, grid);
  const auto box_of = [&](const Bar& bar) {
    return QRectF(area.left() + bar.left, area.top(), bar.right - bar.left, area.height());
  };
  // Dozens of ranks may be in view at once, so their rows go without what is slow and adds little.
  const bool is_rank = track.group == TrackGroup::Rank;
  const double least_width = is_rank ? least_label_width_in_a_rank : least_label_width;
  labelled = labelled && area.height() >= least_label_height;
  std::vector<QRectF> pageable;
  for (const Lane& lane : row.lanes) {
    const std::span<const Sliver> slivers =
        std::ranges::equal_range(geometry.slivers, &lane, {}, &Sliver::lane);
    paint_slivers(painter, area, lane, slivers, pageable);
    if (lane.kind() == LaneKind::Communication && row.waiting)
      paint_waiting_slivers(painter, area, *row.waiting, grid, slivers);
  }
  for (const Lane& lane : row.lanes) {
    std::vector<QRectF> boxes;
    for (const Bar& bar : geometry.bars) {
      if (bar.lane == &lane) boxes.push_back(box_of(bar));
    }
    paint_boxes(painter, boxes, theme().ink(lane.kind()), !is_rank && lane.kind() != LaneKind::Communication);
    if (lane.pageable()) pageable.insert(pageable.end(), boxes.begin(), boxes.end());
  }
  hatch_over(painter, std::move(pageable));

  std::vector<BarLabel> labels;
  for (const Bar& bar : geometry.bars) {
    QRectF box = box_of(bar);
    if (bar.lane->kind() == LaneKind::Communication && theme().look == Look::Greyscale)
      paint_collective_outline(painter, box);
    if (bar.lane->kind() == LaneKind::Communication && row.waiting) {
      const EventId kernel = bar.lane->event(bar.item);
      const QRectF waiting =
          paint_wait_for_ranks(painter, box, area.left() + grid.view.x_of(moving_from(index, kernel)));
      if (labelled && waiting.width() >= least_width)
        labels.push_back({waiting, waiting_labels(index, kernel), theme().ink(LaneKind::Waiting)});
      box.setLeft(waiting.right());
    }
    if (box.width() < least_width || (!labelled && bar.lane->kind() != LaneKind::Call)) continue;
    const TimelineItem item = item_in(track, *bar.lane, bar.item);
    const BarLabel label{box, item_labels(index, item, box.width() > least_width_for_long_labels),
                         theme().ink(item.kind), bar.lane->pageable(),
                         item.kind == LaneKind::Range || item.kind == LaneKind::Call};
    const auto split = item.kind == LaneKind::Call ? index.explainer->split_of(item.event) : std::nullopt;
    if (split) {
      add_split_labels(painter, label, item, *split,
                       area.left() + grid.view.x_of(item.time.start + split->waiting), labels);
    } else {
      labels.push_back(label);
    }
  }
  if (!labelled) return;
  painter.setFont(ui_font(11));
  for (const BarLabel& label : labels) paint_label(painter, label);
}

void paint_bandwidth(QPainter& painter, const QRectF& area, const BandwidthCurves& curves, double top) {
  painter.setRenderHint(QPainter::Antialiasing, false);
  const auto moves = [](const std::vector<double>& curve) {
    return std::ranges::any_of(curve, [](double rate) { return rate > 0; });
  };
  // A direction that moves nothing leaves all the height to the other.
  double above = area.height() - 1;
  if (moves(curves[1])) above = moves(curves[0]) ? std::floor(above / 2) : 0;
  const double axis = area.top() + above;
  painter.fillRect(QRectF(area.left(), axis, area.width(), 1), theme().line);
  for (const bool up : {true, false}) {
    const std::vector<double>& curve = curves.at(up ? 0 : 1);
    const double room = up ? above : area.height() - 1 - above;
    std::vector<QRectF> columns;
    for (std::size_t x = 0; x < curve.size(); ++x) {
      if (curve[x] < 1e-6 * top) continue;
      const double height = std::max(1.0, std::round(std::min(1.0, curve[x] / top) * room));
      columns.emplace_back(area.left() + static_cast<double>(x), up ? axis - height : axis + 1, 1, height);
    }
    paint_columns(painter, columns,
                  theme().tint(theme().ink(up ? LaneKind::Upload : LaneKind::Download), 72));
  }
}

}  // namespace copyscope
