#include "gui/timeline/scene_painter.h"

#include <QPainter>
#include <cmath>
#include <numeric>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/row_painter.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

void paint_fold_sign(QPainter& painter, QPointF centre, bool folded) {
  const QPolygonF sign =
      folded ? QPolygonF({{-2, -3.5}, {3, 0}, {-2, 3.5}}) : QPolygonF({{-3.5, -2}, {3.5, -2}, {0, 3}});
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().muted);
  painter.drawPolygon(sign.translated(centre));
}

void paint_pin(QPainter& painter, QPointF centre, bool pinned) {
  const QColor colour = pinned ? theme().accent : theme().muted;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colour, 1.2));
  painter.setBrush(pinned ? colour : theme().paper);
  painter.drawLine(centre, centre + QPointF(-4, 4));
  painter.drawEllipse(centre + QPointF(1, -1), 2.8, 2.8);
}

/// Rounds a rate up to one significant digit. One that is a hair over a round figure stays at that figure.
double round_top(double rate) {
  const double power = std::pow(10, std::floor(std::log10(std::max(rate, 1e-6))));
  return std::ceil(rate / power - 0.02) * power;
}

/// The next step above `rough` that is 2, 5 or 10 times a power of ten. It is at least a nanosecond.
double round_step(double rough) {
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double times = 2;
  if (rough > 2 * power) times = 5;
  if (rough > 5 * power) times = 10;
  return std::max(1.0, times * power);
}

/// Where copies are a few pixels wide, their rate flickers from pixel to pixel, and says no more than their
/// bars do. It is then averaged over some pixels, and this returns true.
bool calm(std::vector<double>& rates) {
  constexpr std::ptrdiff_t reach = 6;
  // It flickers if it jumps by this share of its peak at enough pixels, by their number and by their share.
  constexpr double least_jump = 0.15;
  constexpr std::ptrdiff_t fewest_jumps = 20;
  constexpr double least_share_of_jumps = 0.4;
  const double jump = least_jump * std::ranges::max(rates);
  std::ptrdiff_t jumps = 0;
  for (std::size_t x = 1; x < rates.size(); ++x) jumps += std::abs(rates[x] - rates[x - 1]) > jump ? 1 : 0;
  std::ptrdiff_t used = std::ssize(rates);
  while (used > 0 && rates[used - 1] <= 0) --used;
  if (jumps < fewest_jumps || ratio(jumps, used) < least_share_of_jumps) return false;
  std::vector<double> means(rates.size());
  for (std::ptrdiff_t x = 0; x < used; ++x) {
    const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, x - reach);
    const std::ptrdiff_t end = std::min(used, x + reach + 1);
    means[x] = std::reduce(rates.begin() + first, rates.begin() + end) / static_cast<double>(end - first);
  }
  rates = std::move(means);
  return true;
}

class TrackPainter {
 public:
  TrackPainter(QPainter& painter, const Frame& frame)
      : painter_(painter), frame_(frame), scene_(frame.scene()) {
    for (std::size_t pane = 0; pane < scene_.panes.size(); ++pane)
      grids_.emplace_back(scene_.panes[pane].index->trace, frame.view_of(pane));
    // One scale for all, so that heights compare.
    for (const PlacedTrack& placed : frame.layout().tracks) {
      if (placed.track->group != TrackGroup::Bandwidth ||
          !frame.shows(frame.track_area(placed), placed.pinned))
        continue;
      for (const LaneKind direction : {LaneKind::Upload, LaneKind::Download}) {
        std::vector<double>& curve = curves_[&placed].at(direction == LaneKind::Upload ? 0 : 1);
        curve = bandwidth_by_pixel(*scene_.panes[placed.pane].index, placed.track->device, direction,
                                   grids_[placed.pane]);
        if (calm(curve)) averaged_.insert(&placed);
        top_rate_ = std::max(top_rate_, round_top(std::ranges::max(curve)));
      }
    }
  }

  const PixelGrid& grid() const { return grids_.front(); }

  /// Returns how many there was no room for.
  int paint_tracks(bool pinned) {
    int left_out = 0;
    for (const PlacedTrack& placed : frame_.layout().tracks) {
      if (placed.pinned != pinned) continue;
      if (!frame_.shows(frame_.track_area(placed), pinned)) {
        ++left_out;
        continue;
      }
      paint_label(placed);
      if (placed.is_rank()) {
        paint_rank(placed);
      } else {
        paint_track(placed);
      }
    }
    return left_out;
  }

  void paint_headings() const {
    for (const PlacedHeading& heading : frame_.layout().headings) {
      const QRectF box(frame_.bounds().left() + Frame::label_left, frame_.y_of(heading.top),
                       frame_.bounds().width() - Frame::label_left - Frame::right_margin, heading.height);
      if (!frame_.shows(box, false)) continue;
      const bool minor = heading.is_section && (scene_.panes.size() > 1 || heading.key != heading.text);
      paint_text(painter_, box, qt_text(heading.text), ui_font(12, true),
                 minor ? theme().muted : theme().text);
      if (heading.is_section && scene_.interactive)
        paint_fold_sign(painter_, {box.left() - 9, box.center().y()}, heading.folded);
    }
  }

 private:
  void paint_label(const PlacedTrack& placed) const {
    const Track& track = *placed.track;
    const QRectF strip = frame_.track_area(placed);
    const bool hovered = scene_.hovered_track == track.key();
    const bool current = scene_.current_track == track.key() && scene_.current_pane == placed.pane;
    const bool has_pin = scene_.interactive && (hovered || placed.pinned);
    QRectF box(frame_.bounds().left() + Frame::label_left, strip.top(),
               Frame::tracks_left - Frame::label_left - (has_pin ? 20 : 6), std::min(strip.height(), 40.0));
    const Pane& pane = scene_.panes[placed.pane];
    QString side;
    if (placed.pinned && scene_.panes.size() > 1) side = placed.pane == 0 ? "A: " : "B: ";
    if (has_pin) paint_pin(painter_, pin_area(frame_, placed).center(), placed.pinned);
    if (placed.is_rank()) {
      const QString gpu = QString("GPU %1").arg(track.device);
      const QString title = qt_text(track.section);
      paint_rank_label(painter_, box,
                       {side + title, gpu, pane.is_late(track.rank), track.rank == pane.lead, current});
      if (scene_.interactive) paint_fold_sign(painter_, {box.left() - 9, box.center().y()}, placed.folded);
      return;
    }
    if (track.rank != none && !placed.pinned) {
      // A line down the margin ties an unfolded rank's tracks to it.
      painter_.fillRect(QRectF(box.left() - 9, strip.top() - 5, 1, strip.height() + 5), theme().line);
      box.setLeft(box.left() + 8);
    }
    QString text = qt_text(track.label);
    if (track.group == TrackGroup::Bandwidth) {
      text = averaged_.contains(&placed) ? "Mean GB/s" : "GB/s";
      if (top_rate_ > 0) text += QString(", 0–%1").arg(top_rate_);
    }
    // A pinned track has left its heading behind.
    if (placed.pinned && pane.index->several_owners)
      text = qt_text(track.rank == none ? track.section : pane.index->ranks[track.rank].title) + ": " + text;
    paint_text(painter_, box, side + text, ui_font(placed.folded ? 11 : 12),
               current ? theme().accent : theme().muted);
    if (scene_.interactive && (placed.folded || hovered))
      paint_fold_sign(painter_, {box.left() - 9, box.center().y()}, placed.folded);
  }

  /// In each of its two bands, the first row lies over a few of the later ones.
  void paint_rank(const PlacedTrack& placed) {
    constexpr std::ptrdiff_t most_rows_in_a_band = 4;
    const std::vector<Row>& rows = placed.track->rows;
    // A ground shows which two bands are one rank's.
    if (!placed.folded || rows.back().is_lower)
      painter_.fillRect(frame_.track_area(placed), with_alpha(theme().line, placed.folded ? 45 : 90));
    const std::ptrdiff_t lower = std::ranges::lower_bound(rows, true, {}, &Row::is_lower) - rows.begin();
    for (const auto& [first, end] :
         {std::pair<std::ptrdiff_t, std::ptrdiff_t>{0, lower}, {lower, std::ssize(rows)}}) {
      for (std::ptrdiff_t row = std::min(end, first + most_rows_in_a_band); row-- > first;) {
        paint_row(painter_, frame_.row_area(placed, row), *placed.track, rows[row], grids_[placed.pane],
                  *scene_.panes[placed.pane].index, row == first);
      }
    }
  }

  void paint_track(const PlacedTrack& placed) {
    const Track& track = *placed.track;
    const LaneIndex& index = *scene_.panes[placed.pane].index;
    if (track.group == TrackGroup::Bandwidth)
      paint_bandwidth(painter_, frame_.row_area(placed, 0), curves_[&placed], std::max(top_rate_, 1e-6));
    if (track.group == TrackGroup::Summary || track.group == TrackGroup::Stall) {
      QRectF ground = frame_.row_area(placed, 0);
      const Nanoseconds shift = scene_.panes[placed.pane].shift;
      ground.setLeft(frame_.x_within(shift));
      ground.setRight(frame_.x_within(index.trace.length() + shift));
      painter_.fillRect(ground, theme().grid);
    }
    const std::size_t most_rows_folded = track.group == TrackGroup::Ranges ? 1 : 4;
    for (std::size_t row = 0; row < track.rows.size() && (!placed.folded || row < most_rows_folded); ++row) {
      if (const QRectF area = frame_.row_area(placed, row); frame_.shows(area, placed.pinned))
        paint_row(painter_, area, track, track.rows[row], grids_[placed.pane], index);
    }
  }

  QPainter& painter_;
  const Frame& frame_;
  const Scene& scene_;
  std::vector<PixelGrid> grids_;
  std::map<const PlacedTrack*, BandwidthCurves> curves_;
  std::set<const PlacedTrack*> averaged_;
  double top_rate_ = 0;
};

}  // namespace

QRectF pin_area(const Frame& frame, const PlacedTrack& placed) {
  const QRectF strip = frame.track_area(placed);
  return {strip.left() - 20, strip.top(), 18, std::min(strip.height(), 40.0)};
}

void paint_matches(QPainter& painter, const QRectF& area, const std::vector<EventId>& matches,
                   const PixelGrid& grid) {
  std::vector<QRectF> ticks;
  for (int x = 0; x < grid.view.width; ++x) {
    const auto next = std::ranges::lower_bound(matches, grid.edges.started[x]);
    if (next != matches.end() && *next < grid.edges.started[x + 1])
      ticks.emplace_back(area.left() + x, area.top(), 2, area.height());
  }
  paint_columns(painter, ticks, theme().note());
}

void paint_ruler(QPainter& painter, const Frame& frame) {
  constexpr std::array names{"ns", "µs", "ms", "s"};
  const Viewport& view = frame.view();
  const double furthest = std::max({1.0, view.end, -view.start});
  const int unit = std::clamp(static_cast<int>(std::log10(furthest) / 3), 0, 3);
  // Far into a long trace, telling the ticks apart takes many digits.
  const double pixels_for_label = 62 + 7 * std::log10(std::max(10.0, furthest / view.span()));
  const double step = round_step(view.span() * pixels_for_label / view.width);
  const double scale = std::pow(1000, unit);
  const int decimals = std::max(0, static_cast<int>(std::ceil(std::log10(scale / step) - 1e-9)));
  const QRectF& area = frame.area();
  const double height = std::min<double>(area.height(), frame.layout().height);
  painter.setRenderHint(QPainter::Antialiasing, false);
  for (auto tick = static_cast<std::int64_t>(std::ceil(view.start / step));
       static_cast<double>(tick) * step <= view.end; ++tick) {
    const double time = static_cast<double>(tick) * step;
    const double x = std::round(area.left() + view.x_of(time));
    const QString label = QString::number(time / scale, 'f', decimals) + ' ' + names.at(unit);
    painter.fillRect(QRectF(x, area.top() - 3, 1, height + 3), theme().grid);
    if (x + 3 * static_cast<double>(label.size()) < frame.bounds().right())
      paint_text(painter, {x - 80, area.top() - 21, 160, 16}, label, ui_font(11), theme().muted,
                 Qt::AlignHCenter);
  }
}

void paint_frame(QPainter& painter, const Frame& frame) {
  if (frame.scene().panes.empty()) return;
  const QRectF& area = frame.area();
  const QRectF bounds = frame.bounds();
  const auto clip_from = [&](double top) {
    if (frame.scene().interactive)
      painter.setClipRect(QRectF(bounds.left(), top, bounds.width(), std::max(0.0, area.bottom() - top)));
  };
  painter.save();
  if (frame.scene().tracks.shows("ruler")) paint_ruler(painter, frame);

  TrackPainter tracks(painter, frame);
  if (frame.scene().matches)
    paint_matches(painter, {area.left(), area.top() - 5, area.width(), 4}, *frame.scene().matches,
                  tracks.grid());
  clip_from(area.top());
  int left_out = tracks.paint_tracks(true);
  const double divide = frame.y_of(frame.layout().pinned_height);
  if (divide > area.top())
    painter.fillRect(QRectF(bounds.left() + Frame::label_left, divide - 2,
                            area.right() - bounds.left() - Frame::label_left, 1),
                     theme().line);
  clip_from(divide);
  tracks.paint_headings();
  left_out += tracks.paint_tracks(false);
  paint_notes(painter, frame);
  clip_from(bounds.top());
  paint_marks(painter, frame);
  painter.restore();
  frame.legend().paint(
      painter, {bounds.left() + Frame::label_left,
                frame.scene().interactive ? area.bottom()
                                          : std::min(area.bottom(), frame.y_of(frame.layout().height))});
  if (left_out > 0 && !frame.scene().interactive) {
    paint_text(painter, {bounds.left() + Frame::label_left, bounds.top() + 3, Frame::tracks_left - 40, 16},
               QString("%1 tracks left out").arg(left_out), ui_font(11), theme().caution);
  }
}

}  // namespace copyscope
