#include "gui/charts/chart_annotations.h"

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr int widest_name = 190;
constexpr double name_height = 14;
QString ceiling_name(double ceiling) {
  return qt_text(format_significant(ceiling)) + " while copying";
}

struct EndLabel {
  QString text;
  QColor colour;
  double y = 0;
  bool bold = true;
};

/// Pushes labels apart, as little as keeps them readable and between `top` and `bottom`.
void spread_labels(std::vector<EndLabel>& labels, double top, double bottom) {
  std::ranges::stable_sort(labels, {}, &EndLabel::y);
  labels.resize(
      std::min(labels.size(), static_cast<std::size_t>(std::max(0.0, bottom - top) / name_height) + 1));
  for (EndLabel& label : labels) top = (label.y = std::max(label.y, top)) + name_height;
  for (std::size_t i = labels.size(); i-- > 0;)
    bottom = (labels[i].y = std::min(labels[i].y, bottom)) - name_height;
}

}  // namespace

int SweepChart::Annotations::right_margin(const ChartData& chart) {
  const QFontMetrics metrics(ui_font(12, true));
  int widest = chart.ceiling ? metrics.horizontalAdvance(ceiling_name(*chart.ceiling)) : 0;
  for (const ChartSeries& series : chart.series)
    widest = std::max(widest, metrics.horizontalAdvance(qt_text(series.label)));
  return std::min(widest, widest_name) + 22;
}

void SweepChart::Annotations::draw_series_names(QPainter& painter) const {
  const ChartData& data = chart_.chart_;
  const QRectF area = chart_.axisRect()->rect();
  std::vector<EndLabel> labels;
  if (data.ceiling) {
    const double y = std::round(chart_.yAxis->coordToPixel(*data.ceiling));
    painter.setPen(QPen(theme().muted, 1, Qt::DashLine));
    painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
    labels.push_back({ceiling_name(*data.ceiling), theme().muted, y, false});
  }
  for (std::size_t i = 0; i < data.series.size(); ++i) {
    // Lines that end at one point keep the order in which they came to it.
    const std::vector<ChartPoint>& points = data.series[i].points;
    const double end = chart_.position_of(points.back()).y();
    const double before = chart_.position_of(points[points.size() < 2 ? 0 : points.size() - 2]).y();
    labels.push_back({qt_text(data.series[i].label), chart_.colour_of_series(i), end + 0.1 * (before - end)});
  }
  spread_labels(labels, area.top(), area.bottom());
  for (const EndLabel& label : labels) {
    painter.setFont(ui_font(12, label.bold));
    painter.setPen(label.colour);
    painter.drawText(QRectF(area.right() + 6, label.y - name_height, widest_name + 4, 2 * name_height),
                     Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(label.text, Qt::ElideRight, widest_name + 2));
  }
}

void SweepChart::Annotations::draw_best(QPainter& painter) const {
  const ChartData& data = chart_.chart_;
  if (!data.best) return;
  const QPointF centre = chart_.position_of(*data.best);
  painter.setPen(QPen(theme().text, 1.2));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(centre, 8, 8);

  const QRectF area = chart_.axisRect()->rect();
  painter.setFont(ui_font(12, true));
  const QString figure =
      qt_text(format_significant(data.best->figure.value)) + ' ' + qt_text(data.metric->unit);
  const QString text =
      painter.fontMetrics().elidedText("best: " + chart_.run_labels_[data.best->run] + ", " + figure,
                                       Qt::ElideMiddle, static_cast<int>(area.width()));
  QRectF box(0, centre.y() - 29, painter.fontMetrics().horizontalAdvance(text) + 8, 17);
  box.moveLeft(std::max(area.left(), std::min(centre.x() - box.width() / 2, area.right() - box.width())));
  painter.fillRect(box, with_alpha(theme().paper, 215));
  painter.drawText(box, Qt::AlignCenter, text);
}

void SweepChart::Annotations::draw(QCPPainter* painter) {
  if (chart_.chart_.series.empty() || !chart_.chart_.ranking.empty()) return;
  draw_series_names(*painter);

  painter->setPen(Qt::NoPen);
  painter->setBrush(with_alpha(theme().accent, 70));
  for (const ChartSeries& series : chart_.chart_.series) {
    for (const ChartPoint& point : series.points) {
      if (point.run == chart_.current_) painter->drawEllipse(chart_.position_of(point), 11, 11);
    }
  }
  painter->setPen(QPen(theme().muted, 1.2));
  painter->setBrush(Qt::NoBrush);
  for (const ChartSeries& series : chart_.chart_.series) {
    for (ChartPoint point : series.points) {
      const auto beside = chart_.chart_.beside.find(point.run);
      if (beside == chart_.chart_.beside.end()) continue;
      point.figure.value = beside->second;
      painter->drawEllipse(chart_.position_of(point), 3.5, 3.5);
    }
  }
  draw_best(*painter);
}

}  // namespace copyscope
