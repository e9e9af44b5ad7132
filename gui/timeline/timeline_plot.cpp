#include "gui/timeline/timeline_plot.h"

#include <cmath>

#include "engine/report/item_details.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr QMargins timeline_margins(132, 24, 28, 26);

/// Labels in the unit that suits the view's end, with as many decimals as tell the ticks apart.
class TimeTicker : public QCPAxisTicker {
 public:
  explicit TimeTicker(const QCPAxisRect& area) : area_(area) {}

 protected:
  double getTickStep(const QCPRange& range) override {
    constexpr double pixels_for_label = 90;
    const double rough = range.size() * pixels_for_label / std::max(1, area_.width());
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step_ = std::max(1.0, power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2));
    unit_ = std::clamp(static_cast<int>(std::log10(std::max(1.0, range.upper)) / 3), 0, 3);
    return step_;
  }

  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    constexpr std::array names{"ns", "µs", "ms", "s"};
    const double scale = std::pow(1000, unit_);
    const int decimals = std::max(0, static_cast<int>(std::ceil(std::log10(scale / step_) - 1e-9)));
    return QString::number(tick / scale, 'f', decimals) + ' ' + names.at(unit_);
  }

 private:
  const QCPAxisRect& area_;
  double step_ = 1;
  int unit_ = 0;
};

QString item_tooltip(const Trace& trace, const TimelineItem& item) {
  const ItemDetails details = item_details(trace, item);
  QString html = "<b>" + qt_text(details.title).toHtmlEscaped() + "</b><table>";
  for (const Fact& fact : details.facts) {
    html += "<tr><td style='color:" + theme().muted.name() + "'>" + qt_text(fact.label).toHtmlEscaped() +
            "&nbsp;&nbsp;</td><td style='white-space:pre'>" + qt_text(fact.value).toHtmlEscaped() +
            "</td></tr>";
  }
  return html + "</table>";
}

}  // namespace

TimelinePlot::TimelinePlot() : timeline_(new TimelinePlottable(*this)) {
  setObjectName("timeline");
  setAccessibleName("Timeline");
  setFocusPolicy(Qt::StrongFocus);
  axisRect()->setAutoMargins(QCP::msNone);
  axisRect()->setMargins(timeline_margins);
  xAxis->setVisible(false);
  yAxis->setVisible(false);
  xAxis2->setVisible(false);
  xAxis2->setTicker(QSharedPointer<TimeTicker>::create(*axisRect()));
  xAxis2->setTickLabelFont(ui_font(11));
  xAxis2->setBasePen(Qt::NoPen);
  xAxis2->setTickPen(Qt::NoPen);
  xAxis2->setSubTicks(false);
  xAxis2->grid()->setVisible(true);
  xAxis2->grid()->setZeroLinePen(Qt::NoPen);
  // The ticks depend on the width, which is known only after the layout.
  connect(this, &QCustomPlot::afterLayout, this,
          [this] { axisRect()->update(QCPLayoutElement::upPreparation); });
  apply_colours();
}

void TimelinePlot::apply_colours() {
  setBackground(theme().paper);
  xAxis2->setTickLabelColor(theme().muted);
  xAxis2->grid()->setPen(QPen(theme().grid, 0));
  replot(rpQueuedReplot);
}

void TimelinePlot::set_lanes(std::shared_ptr<const LaneIndex> index) {
  xAxis2->setVisible(index != nullptr);
  timeline_->content = {.index = std::move(index), .grouping = timeline_->content.grouping};
  drag_.reset();
  show_all();
}

void TimelinePlot::set_grouping(Grouping grouping) {
  timeline_->content.grouping = grouping;
  set_scroll(0);
}

void TimelinePlot::set_selected(const std::optional<TimelineItem>& item) {
  TimelinePlottable::Content& content = timeline_->content;
  content.selected = item;
  content.related.clear();
  if (item && item->event != none) {
    const Trace& trace = content.index->trace;
    const EventId call = trace.columns().call[item->event];
    for (const EventId id : call == none ? trace.work_of(item->event) : std::vector{call})
      content.related.push_back(item_for_event(trace, id));
  }
  replot(rpQueuedReplot);
}

void TimelinePlot::show_view(const Viewport& view) {
  const auto& index = timeline_->content.index;
  const Viewport kept = view.clamped(index ? index->trace.length() : 0);
  xAxis2->setRange(kept.start, kept.end);
  replot(rpQueuedReplot);
  emit view_changed();
}

void TimelinePlot::show_range(double start, double end) {
  show_view({start, end});
}

void TimelinePlot::show_all() {
  bool found = false;
  show_range(0, timeline_->getKeyRange(found, QCP::sdBoth).upper);
}

void TimelinePlot::zoom(double factor) {
  const Viewport view = timeline_->view();
  const auto& selected = timeline_->content.selected;
  const double x = selected ? view.x_of((selected->time.start + selected->time.end) / 2) : -1;
  show_view(view.zoomed(factor, x >= 0 && x <= view.width ? x : view.width / 2.0));
}

void TimelinePlot::pan(double share) {
  const Viewport view = timeline_->view();
  show_view(view.panned(share * view.width));
}

void TimelinePlot::fit(Interval time) {
  const double margin = static_cast<double>(time.length()) / 2;
  show_range(static_cast<double>(time.start) - margin, static_cast<double>(time.end) + margin);
}

void TimelinePlot::reveal(Interval time) {
  const Viewport view = timeline_->view();
  if (view.x_of(time.end) < 0 || view.x_of(time.start) > view.width)
    show_view(view.panned(view.x_of(time.start) - view.width / 3.0));
}

int TimelinePlot::most_scroll() const {
  return std::max(0, timeline_->track_layout().height - axisRect()->height());
}

void TimelinePlot::set_scroll(int pixels) {
  timeline_->content.scroll = std::clamp(pixels, 0, most_scroll());
  replot(rpQueuedReplot);
  emit view_changed();
}

int TimelinePlot::natural_height() const {
  constexpr int comfortable = 360;
  const TimelinePlottable::Content& content = timeline_->content;
  const int tracks = content.index ? lay_out_tracks(*content.index, content.grouping, comfortable).height : 0;
  return tracks + 4 + timeline_margins.top() + timeline_margins.bottom();
}

void TimelinePlot::hover(const std::optional<TimelineItem>& item, QPoint screen_position) {
  if (item == timeline_->content.hovered) return;
  timeline_->content.hovered = item;
  if (item) {
    QToolTip::showText(screen_position, item_tooltip(timeline_->content.index->trace, *item), this);
  } else {
    QToolTip::hideText();
  }
  replot(rpQueuedReplot);
}

void TimelinePlot::wheelEvent(QWheelEvent* event) {
  constexpr double notch = 120;
  const Viewport view = timeline_->view();
  const QPointF turn = QPointF(event->angleDelta()) / notch;
  hover(std::nullopt);
  if (std::abs(turn.x()) > std::abs(turn.y()) || event->modifiers().testFlag(Qt::ShiftModifier)) {
    pan(-0.1 * (turn.x() + turn.y()));
  } else if (event->modifiers().testFlag(Qt::ControlModifier) || most_scroll() == 0) {
    show_view(view.zoomed(std::pow(1.3, turn.y()),
                          std::clamp<double>(event->position().x() - axisRect()->left(), 0, view.width)));
  } else {
    set_scroll(timeline_->content.scroll - static_cast<int>(40 * turn.y()));
  }
  event->accept();
}

void TimelinePlot::mousePressEvent(QMouseEvent* event) {
  drag_ = {event->position(), timeline_->view(), timeline_->content.scroll};
}

void TimelinePlot::mouseMoveEvent(QMouseEvent* event) {
  if (!drag_) {
    hover(timeline_->item_at(event->position()), event->globalPosition().toPoint());
    return;
  }
  const QPointF moved = event->position() - drag_->from;
  if (!drag_->moved && moved.manhattanLength() < 4) return;
  drag_->moved = true;
  hover(std::nullopt);
  setCursor(Qt::ClosedHandCursor);
  set_scroll(drag_->scroll - static_cast<int>(moved.y()));
  show_view(drag_->view.panned(-moved.x()));
}

void TimelinePlot::mouseReleaseEvent(QMouseEvent* event) {
  if (drag_ && !drag_->moved && event->button() == Qt::LeftButton)
    emit picked(timeline_->item_at(event->position()));
  drag_.reset();
  unsetCursor();
}

void TimelinePlot::mouseDoubleClickEvent(QMouseEvent* event) {
  const std::optional<TimelineItem> item = timeline_->item_at(event->position());
  item ? fit(item->time) : show_all();
}

void TimelinePlot::leaveEvent(QEvent* /*event*/) {
  hover(std::nullopt);
}

void TimelinePlot::resizeEvent(QResizeEvent* event) {
  setBufferDevicePixelRatio(devicePixelRatioF());
  QCustomPlot::resizeEvent(event);
  set_scroll(timeline_->content.scroll);
}

void TimelinePlot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange) apply_colours();
  QCustomPlot::changeEvent(event);
}

}  // namespace copyscope
