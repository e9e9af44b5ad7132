#include "gui/timeline/phase_strip.h"

#include "engine/app/report/program_report.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/shapes.h"
#include "gui/timeline/timeline_plot.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr double phase_top = 2;
constexpr double phase_height = 26;

/// The time of a bar of full height. One very slow iteration must not flatten all the others.
Nanoseconds tallest_bar(const Loop& loop, const std::vector<IterationBar>& bars) {
  constexpr Nanoseconds most_medians = 4;
  const Nanoseconds median = std::max<Nanoseconds>(1, loop.time.median);
  return std::clamp(std::ranges::max(bars, {}, &IterationBar::longest).longest, median * 3 / 2,
                    median * most_medians);
}

}  // namespace

PhaseStrip::PhaseStrip(TimelinePlot& plot, const Selection& selection) : plot_(plot), selection_(selection) {
  setObjectName("phases");
  setAccessibleName("The phases and iterations of the whole run");
  setFixedHeight(static_cast<int>(phase_height + 2 * phase_top + 2));
  setMouseTracking(true);
  setCursor(Qt::PointingHandCursor);
  connect(&plot, &TimelinePlot::view_changed, this, qOverload<>(&QWidget::update));
}

const PhaseLayout* PhaseStrip::placed() {
  const ProgramSummary* program = selection_.program();
  if (program == nullptr || program->phases.empty() ||
      (program->phases.size() == 1 && program->loops.empty())) {
    layout_.reset();
    return nullptr;
  }
  const int room = std::max(1, width() - Frame::tracks_left - Frame::right_margin);
  if (!layout_ || &layout_->program() != program || layout_->width() != room)
    layout_.emplace(selection_.whole()->run.program, room);
  return &*layout_;
}

void PhaseStrip::paint_phase(QPainter& painter, std::size_t position) const {
  const PlacedPhase& each = layout_->phases()[position];
  const bool is_loop = each.phase.kind == PhaseKind::Loop && each.count > 0;
  const QRectF box(each.left, phase_top, std::max(1.0, each.width - 2), phase_height);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(each.count > 0 ? theme().tint(theme().accent, 11) : theme().tint(theme().muted, 24));
  painter.drawRoundedRect(box, 3, 3);
  if (!is_loop) {
    const QFont font = ui_font(11);
    for (const QString& text : {qt_text(phase_title(layout_->program(), each.phase)),
                                qt_text(capitalized(std::string(name_of(each.phase.kind))))}) {
      if (QFontMetricsF(font).horizontalAdvance(text) + 3 > box.width()) continue;
      paint_text(painter, box, text, font, theme().text, Qt::AlignHCenter);
      break;
    }
    return;
  }
  const std::vector<IterationBar>& bars = layout_->bars(position);
  const Nanoseconds tallest = tallest_bar(layout_->program().loops[each.phase.loop], bars);
  painter.setRenderHint(QPainter::Antialiasing, false);
  for (const IterationBar& bar : bars) {
    const double left = std::round(bar.left);
    const double width = std::max(1.0, std::min(std::round(bar.left + bar.width) - 1, box.right()) - left);
    for (const auto& [time, percent] : {std::pair{bar.longest, 30}, {bar.mean, 48}}) {
      const double height = std::max(1.0, (phase_height - 3) * std::min(1.0, ratio(time, tallest)));
      painter.fillRect(QRectF(left, box.bottom() - 1 - height, width, height),
                       theme().tint(bar.is_watched ? theme().muted : theme().accent, percent));
    }
  }
}

void PhaseStrip::paint_view(QPainter& painter) const {
  if (!selection_.subject().is_whole()) {
    const Interval reach = selection_.structure()->scope().time().reach();
    const double left = layout_->x_of(reach.start);
    painter.fillRect(
        QRectF(left, phase_top + phase_height + 2, std::max(3.0, layout_->x_of(reach.end) - left), 2),
        theme().note());
  }
  Interval time{std::llround(plot_.view().start), std::llround(plot_.view().end)};
  const std::optional<IterationIndex>& shown = selection_.iteration();
  if (shown) time = layout_->program().loops[shown->loop].iteration(shown->iteration);
  const double left = layout_->x_of(time.start);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme().accent, 1.5));
  painter.setBrush(shown ? QBrush(with_alpha(theme().accent, 130)) : QBrush(Qt::NoBrush));
  painter.drawRoundedRect(
      QRectF(left - 0.5, phase_top - 1, std::max(2.0, layout_->x_of(time.end) - left), phase_height + 2), 2,
      2);
}

void PhaseStrip::paintEvent(QPaintEvent* /*event*/) {
  if (placed() == nullptr) return;
  QPainter painter(this);
  paint_text(painter, QRectF(Frame::label_left, phase_top, Frame::tracks_left, phase_height), "Whole run",
             ui_font(12), theme().muted);
  painter.translate(Frame::tracks_left, 0);
  for (std::size_t position = 0; position < layout_->phases().size(); ++position)
    paint_phase(painter, position);
  paint_view(painter);
}

QString PhaseStrip::tip_at(double x) const {
  const Phase& phase = layout_->phase_at(x).phase;
  QString tip = qt_text(phase_title(layout_->program(), phase)) + ", " + duration_text(phase.time.length());
  if (const std::optional<IterationIndex> index = layout_->iteration_at(x)) {
    const Interval time = layout_->program().loops[index->loop].iteration(index->iteration);
    tip += QString("\nIteration %1 takes %2")
               .arg(qt_text(format_count(static_cast<std::int64_t>(index->iteration) + 1)),
                    duration_text(time.length()));
    if (std::ranges::binary_search(layout_->program().loops[index->loop].watched, index->iteration))
      tip += "\nThe recorder gathered evidence in it, so it is in no figure of the loop.";
  }
  return tip;
}

void PhaseStrip::mousePressEvent(QMouseEvent* event) {
  dragged_ = false;
  if (const double x = event->position().x() - Frame::tracks_left; x >= 0) pressed_x_ = x;
}

void PhaseStrip::mouseMoveEvent(QMouseEvent* event) {
  if (placed() == nullptr) return;
  const double x = event->position().x() - Frame::tracks_left;
  if (!pressed_x_) {
    QToolTip::showText(event->globalPosition().toPoint(), x < 0 ? "" : plain_tooltip(tip_at(x)), this);
    return;
  }
  constexpr double least_drag = 4;
  if (std::abs(x - *pressed_x_) < least_drag) return;
  dragged_ = true;
  plot_.show_range(static_cast<double>(layout_->time_at(std::min(x, *pressed_x_))),
                   static_cast<double>(layout_->time_at(std::max(x, *pressed_x_))));
}

void PhaseStrip::mouseReleaseEvent(QMouseEvent* /*event*/) {
  const std::optional<double> x = std::exchange(pressed_x_, std::nullopt);
  if (!x || dragged_ || placed() == nullptr) return;
  if (const std::optional<IterationIndex> index = layout_->iteration_at(*x)) {
    emit iteration_chosen(*index);
  } else {
    plot_.jump_to(layout_->phase_at(*x).phase.time);
  }
}

}  // namespace copyscope
