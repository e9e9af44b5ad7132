#include "gui/charts/scatter_chart.h"

#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QString copies_name(EventKind direction, bool pageable) {
  return (pageable ? "pageable " : "") + qt_text(name_of(direction)) + 's';
}

QColor ink_of_direction(EventKind direction) {
  return theme().ink(direction == EventKind::Upload ? LaneKind::Upload : LaneKind::Download);
}

}  // namespace

ScatterChart::ScatterChart() {
  setObjectName("scatter");
  setAccessibleName("Copies by size and bandwidth");
  axisRect()->setMinimumMargins({64, 10, 24, 0});
  xAxis->setScaleType(QCPAxis::stLogarithmic);
  xAxis->setLabel("Size of a copy");
  yAxis->setLabel("GB/s while copying");
  legend->setBorderPen(Qt::NoPen);
  legend->setFont(ui_font(11));
  legend->setRowSpacing(0);
  legend->setIconSize(20, 14);
  axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignLeft | Qt::AlignTop);
  axisRect()->insetLayout()->setMargins({});
  rebuild();
}

void ScatterChart::set_data(CopyScatter scatter) {
  scatter_ = std::move(scatter);
  rebuild();
}

void ScatterChart::set_current(std::optional<QPointF> copy) {
  ring_->data()->clear();
  if (copy) ring_->addData(copy->x(), copy->y());
  replot(rpQueuedReplot);
}

void ScatterChart::add_points(EventKind direction, bool pageable) {
  QVector<double> sizes;
  QVector<double> rates;
  std::int64_t copies = 0;
  for (const ScatterPoint& point : scatter_.points) {
    if (point.direction != direction || point.pageable != pageable) continue;
    sizes.append(point.size);
    rates.append(point.bandwidth);
    copies += point.count;
  }
  if (copies == 0) return;
  const QColor ink = ink_of_direction(direction);
  const QColor fill = with_alpha(ink, pageable ? 0 : 170);
  QCPGraph* graph = addGraph();
  graph->setData(sizes, rates);
  graph->setName(copies_name(direction, pageable) + " (" + qt_text(format_count(copies)) + ')');
  graph->setLineStyle(QCPGraph::lsNone);
  graph->setAdaptiveSampling(false);
  graph->setScatterStyle(
      {direction == EventKind::Upload ? QCPScatterStyle::ssTriangle : QCPScatterStyle::ssTriangleInverted,
       QPen(ink, 1.2), fill, 9});
}

void ScatterChart::rebuild() {
  clearPlottables();
  dress_axes(*this);
  legend->setBrush(Qt::NoBrush);
  legend->setTextColor(theme().text);
  QCPRange sizes(kibibyte, mebibyte);
  double highest = 1;
  for (const DeviceCurve& curve : scatter_.curves) {
    QCPGraph* line = addGraph();
    line->removeFromLegend();
    line->setPen(QPen(ink_of_direction(curve.direction), 1.3, curve.pageable ? Qt::DashLine : Qt::SolidLine));
    for (const auto& [size, rate] : curve.points) {
      line->addData(size, rate);
      sizes.expand(size);
      highest = std::max(highest, rate);
    }
  }
  for (const ScatterPoint& point : scatter_.points) {
    sizes.expand(point.size);
    highest = std::max(highest, point.bandwidth);
  }
  for (const EventKind direction : {EventKind::Upload, EventKind::Download}) {
    for (const bool pageable : {false, true}) add_points(direction, pageable);
  }
  ring_ = addGraph();
  ring_->removeFromLegend();
  ring_->setScatterStyle({QCPScatterStyle::ssCircle, QPen(theme().text, 1.5), Qt::NoBrush, 17});

  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  for (Bytes size = 1; size < tebibyte; size *= sizes.upper / sizes.lower > 1e4 ? 16 : 4)
    ticker->addTick(static_cast<double>(size), qt_text(format_size(size)));
  xAxis->setTicker(ticker);
  xAxis->setRange(sizes.lower / 1.4, sizes.upper * 1.4);
  yAxis->setRange(-0.04 * highest, 1.08 * highest);
  for (QCPLayerable* part : std::initializer_list<QCPLayerable*>{xAxis, yAxis, legend})
    part->setVisible(!scatter_.points.empty());
  replot(rpQueuedReplot);
}

QPointF ScatterChart::position_of(const ScatterPoint& point) const {
  return {xAxis->coordToPixel(point.size), yAxis->coordToPixel(point.bandwidth)};
}

const ScatterPoint* ScatterChart::point_near(QPointF position) const {
  constexpr double reach = 12;
  const auto distance = [&](const ScatterPoint& point) {
    return QLineF(position, position_of(point)).length();
  };
  const auto nearest = std::ranges::min_element(scatter_.points, {}, distance);
  return nearest != scatter_.points.end() && distance(*nearest) < reach ? &*nearest : nullptr;
}

void ScatterChart::mouseMoveEvent(QMouseEvent* event) {
  const ScatterPoint* point = point_near(event->position());
  setCursor(point == nullptr ? Qt::ArrowCursor : Qt::PointingHandCursor);
  const std::string text = point == nullptr ? ""
                                            : counted(point->count, name_of(point->direction)) +
                                                  " of about " + format_size(std::llround(point->size)) +
                                                  " at " + format_bandwidth(point->bandwidth);
  QToolTip::showText(event->globalPosition().toPoint(), qt_text(text), this);
}

void ScatterChart::mousePressEvent(QMouseEvent* event) {
  if (const ScatterPoint* point = point_near(event->position())) emit copy_clicked(point->example);
}

}  // namespace copyscope
