#include "gui/timeline/overview_strip.h"

#include "engine/app/report/job_report.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/row_painter.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/shapes.h"
#include "gui/timeline/timeline_plot.h"

namespace copyscope {

namespace {

/// A press that moves no more pixels than this is a click.
constexpr double overview_click_reach = 2;

}  // namespace

OverviewStrip::OverviewStrip(TimelinePlot& plot) : plot_(plot) {
  setObjectName("overview");
  setAccessibleName("The whole run");
  setToolTip("The whole run. Drag to choose what the timeline shows.");
  setFixedHeight(20);
  setMouseTracking(true);
  connect(&plot, &TimelinePlot::view_changed, this, qOverload<>(&QWidget::update));
}

QRectF OverviewStrip::strip() const {
  return QRect(Frame::tracks_left, 2, std::max(1, plot_.width() - Frame::tracks_left - Frame::right_margin),
               height() - 4);
}

double OverviewStrip::time_at(double x) const {
  return std::clamp((x - strip().left()) / strip().width(), 0.0, 1.0) *
         static_cast<double>(plot_.scene().length());
}

double OverviewStrip::x_of(double time) const {
  return strip().left() +
         strip().width() *
             std::clamp(time / std::max(1.0, static_cast<double>(plot_.scene().length())), 0.0, 1.0);
}

void OverviewStrip::draw_run() {
  const Scene& scene = plot_.scene();
  const std::shared_ptr<const LaneIndex>& index = scene.panes.front().index;
  const std::tuple setting(scene.length(), strip().size().toSize() * devicePixelRatioF(), theme().paper.rgb(),
                           scene.matches != nullptr, scene.panes.front().lead);
  if (drawn_.index.lock() == index && drawn_.matches.lock() == scene.matches && drawn_.setting == setting)
    return;
  drawn_ = {index, scene.matches, setting};
  picture_ = QPixmap(std::get<QSize>(setting));
  picture_.setDevicePixelRatio(devicePixelRatioF());
  picture_.fill(theme().chrome);
  QPainter painter(&picture_);
  const PixelGrid grid(index->trace, {0, std::max(1.0, static_cast<double>(scene.length())),
                                      static_cast<int>(strip().width())});
  for (const Track& track : index->tracks) {
    // A job's ranks would hide each other, so the lead stands for them.
    if (track.group != TrackGroup::Engine || track.rank != scene.panes.front().lead) continue;
    const LaneKind kind = track.rows.front().lanes.front().kind();
    const double top = 1 + 5 * row_in_miniature(kind);
    paint_row(painter, {0, top, strip().width(), 4}, track, track.rows.front(), grid, *index);
  }
  if (scene.matches) paint_matches(painter, {0, 0, strip().width(), 3}, *scene.matches, grid);
}

void OverviewStrip::paintEvent(QPaintEvent* /*event*/) {
  if (plot_.scene().panes.empty()) return;
  draw_run();
  QPainter painter(this);
  const Pane& pane = plot_.scene().panes.front();
  const std::string whose =
      pane.lead == none ? "" : ", " + list_of_ranks({pane.index->ranks[pane.lead].title});
  paint_text(painter, QRect(Frame::label_left, 0, Frame::tracks_left - Frame::label_left - 4, height()),
             qt_text("Whole run" + whose), ui_font(12), theme().muted);
  painter.drawPixmap(strip().topLeft(), picture_);
  const Viewport view = plot_.view();
  const QRectF window(QPointF(x_of(view.start), strip().top()), QPointF(x_of(view.end), strip().bottom()));
  for (const QRectF& outside :
       {QRectF(strip().topLeft(), window.bottomLeft()), QRectF(window.topRight(), strip().bottomRight())})
    painter.fillRect(outside, with_alpha(theme().paper, 150));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(window.width() < strip().width() - 1 ? theme().accent : theme().line, 1.5));
  painter.drawRoundedRect(window.adjusted(-1, -1, 1, 1), 2, 2);
}

OverviewStrip::Grip OverviewStrip::grip_at(double x) const {
  constexpr double reach = 4;
  const Viewport view = plot_.view();
  const double left = x_of(view.start);
  const double right = x_of(view.end);
  const bool roomy = right - left > 4 * reach;
  if (roomy && std::abs(x - left) <= reach) return {view.end, true, x};
  if (roomy && std::abs(x - right) <= reach) return {view.start, true, x};
  const bool inside = x >= left - reach && x <= right + reach && right - left < strip().width() - 1;
  return {inside ? time_at(x) - view.start : time_at(x), !inside, x};
}

void OverviewStrip::mousePressEvent(QMouseEvent* event) {
  grip_ = grip_at(event->position().x());
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event) {
  const double x = event->position().x();
  if (!grip_) {
    setCursor(grip_at(x).sizing ? Qt::SizeHorCursor : Qt::OpenHandCursor);
  } else if (!grip_->sizing) {
    plot_.show_range(time_at(x) - grip_->time, time_at(x) - grip_->time + plot_.view().span());
  } else if (std::abs(x - grip_->pressed_x) > overview_click_reach) {
    plot_.show_range(std::min(grip_->time, time_at(x)), std::max(grip_->time, time_at(x)));
  }
}

void OverviewStrip::mouseReleaseEvent(QMouseEvent* event) {
  const double x = event->position().x();
  if (const auto grip = std::exchange(grip_, std::nullopt);
      grip && std::abs(x - grip->pressed_x) <= overview_click_reach) {
    const double half = plot_.view().span() / 2;
    plot_.show_range(time_at(x) - half, time_at(x) + half);
  }
}

}  // namespace copyscope
