#include "gui/charts/ranking.h"

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr QMarginsF ranking_margins(14, 8, 14, 8);
constexpr double thinnest_rank = 15;

}  // namespace

std::size_t SweepChart::Ranking::rows_shown() const {
  const double height = (QRectF(chart_.viewport()) - ranking_margins).height();
  return std::min(chart_.chart_.ranking.size(),
                  static_cast<std::size_t>(std::max(1.0, height / thinnest_rank)));
}

QRectF SweepChart::Ranking::row(std::size_t rank) const {
  const QRectF area = QRectF(chart_.viewport()) - ranking_margins;
  const double height = std::min(38.0, std::floor(area.height() / static_cast<double>(rows_shown())));
  return {area.left(), area.top() + static_cast<double>(rank) * height, area.width(), height};
}

QRectF SweepChart::Ranking::row_of(std::size_t run) const {
  const std::vector<ChartPoint>& ranking = chart_.chart_.ranking;
  const auto rank =
      static_cast<std::size_t>(std::ranges::find(ranking, run, &ChartPoint::run) - ranking.begin());
  return rank < rows_shown() ? row(rank) : QRectF();
}

const ChartPoint* SweepChart::Ranking::bar_at(QPointF position) const {
  for (std::size_t rank = 0; rank < rows_shown(); ++rank) {
    if (row(rank).contains(position)) return &chart_.chart_.ranking[rank];
  }
  return nullptr;
}

QString SweepChart::Ranking::figure_text(const ChartPoint& point) const {
  const ChartData& data = chart_.chart_;
  const bool is_time = data.metric->unit == "ms";
  const QString text =
      qt_text(is_time ? format_duration(point.figure.value * millisecond)
                      : format_significant(point.figure.value) + ' ' + std::string(data.metric->unit));
  if (!chart_.run_sound_[point.run]) return text + " · wrong";
  if (!chart_.run_ranked_[point.run]) return data.best ? text + " · reference" : text;
  if (point.run == data.best->run) return text + " · best";
  if (chart_.run_tied_[point.run] && is_time) return text + " · tied";
  return is_time
             ? text + " · " + qt_text(format_significant(point.figure.value / data.best->figure.value)) + "×"
             : text;
}

void SweepChart::Ranking::draw(QCPPainter* plot_painter) {
  const ChartData& data = chart_.chart_;
  if (data.ranking.empty()) return;
  QPainter& painter = *plot_painter;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(ui_font(12));
  const auto reach = [&](const ChartPoint& point) {
    return std::max(point.figure.high, data.beside.contains(point.run) ? data.beside.at(point.run) : 0);
  };
  double highest = 1e-9;
  double names = 0;
  for (const ChartPoint& point : std::span(data.ranking).first(rows_shown())) {
    highest = std::max(highest, reach(point));
    names = std::clamp<double>(painter.fontMetrics().horizontalAdvance(chart_.run_labels_[point.run]) + 20,
                               names, 0.4 * row(0).width());
  }
  constexpr double room_for_figure = 140;
  const double left = row(0).left() + names;
  const auto x_of = [&](double value) {
    return left + std::max(1.5, value / highest * (row(0).width() - names - room_for_figure));
  };

  for (std::size_t rank = 0; rank < rows_shown(); ++rank) {
    const ChartPoint& point = data.ranking[rank];
    const QRectF line = row(rank);
    const double middle = line.center().y();
    const bool sound = chart_.run_sound_[point.run];
    const bool best = data.best && (point.run == data.best->run ||
                                    (chart_.run_tied_[point.run] && data.metric->unit == "ms"));
    if (point.run == chart_.current_) painter.fillRect(line, theme().accent_tint);
    const QRectF bar(QPointF(left, middle - 0.27 * line.height()),
                     QPointF(x_of(point.figure.value), middle + 0.27 * line.height()));
    painter.fillRect(bar, sound ? QBrush(theme().series(best ? Theme::strongest_series : 0))
                                : QBrush(theme().tint(theme().bad)));
    painter.setPen(QPen(theme().bad, 1, Qt::DashLine));
    if (!sound) painter.drawRect(bar);
    if (data.beside.contains(point.run))
      painter.fillRect(QRectF(left, bar.bottom() + 1, x_of(data.beside.at(point.run)) - left, 2),
                       theme().muted);
    painter.setPen(QPen(theme().text, 1));
    if (const double low = x_of(point.figure.low), high = x_of(point.figure.high); high - low > 1) {
      painter.drawLines({QLineF(low, middle, high, middle), QLineF(low, middle - 3, low, middle + 3),
                         QLineF(high, middle - 3, high, middle + 3)});
    }
    painter.setFont(ui_font(12, best));
    painter.drawText(line.adjusted(6, 0, 0, 0), Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(chart_.run_labels_[point.run], Qt::ElideMiddle,
                                                      static_cast<int>(names) - 8));
    if (!sound) painter.setPen(theme().bad);
    painter.drawText(QRectF(x_of(reach(point)) + 7, line.top(), room_for_figure, line.height()),
                     Qt::AlignVCenter, figure_text(point));
  }
  if (const std::size_t hidden = data.ranking.size() - rows_shown(); hidden > 0) {
    painter.setPen(theme().muted);
    painter.setFont(ui_font(12));
    painter.drawText(row(0), Qt::AlignRight | Qt::AlignVCenter,
                     QString("the best %1 of %2").arg(rows_shown()).arg(data.ranking.size()));
  }
}

}  // namespace copyscope
