#include "gui/charts/sweep_chart.h"

#include "engine/app/report/comparison.h"
#include "gui/charts/chart_annotations.h"
#include "gui/charts/ranking.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A tick at each measured value, less those whose labels would collide.
class ValueTicker : public QCPAxisTickerText {
 public:
  explicit ValueTicker(const QCPAxis& axis) : axis_(axis) {}

 protected:
  QVector<double> createTickVector(double /*step*/, const QCPRange& /*range*/) override {
    const QFontMetricsF metrics(axis_.tickLabelFont());
    QVector<double> kept;
    double free_from = -1e9;
    for (auto tick = mTicks.cbegin(); tick != mTicks.cend(); ++tick) {
      const double half = metrics.horizontalAdvance(tick.value()) / 2 + 1;
      const double x = axis_.coordToPixel(tick.key());
      if (x - half < free_from) continue;
      kept.append(tick.key());
      free_from = x + half;
    }
    return kept;
  }

 private:
  const QCPAxis& axis_;
};

QString axis_title(const ChartData& chart) {
  const bool is_size = !chart.columns.empty() && chart.columns.front().quantity &&
                       chart.columns.front().quantity->dimension == Dimension::Size;
  return qt_text(is_size && same_name(chart.parameter, "chunk") ? "Chunk size"
                                                                : capitalized(chart.parameter));
}

}  // namespace

SweepChart::SweepChart() : ranking_(new Ranking(*this)) {
  setObjectName("chart");
  setAccessibleName("Chart of the sweep");
  setPlottingHint(QCP::phFastPolylines, false);
  axisRect()->setAutoMargins(QCP::msLeft | QCP::msBottom);
  axisRect()->setMinimumMargins({64, 0, 0, 0});
  new Annotations(*this);
  // The ticks depend on the width, which is known only after the layout.
  connect(this, &QCustomPlot::afterLayout, this,
          [this] { axisRect()->update(QCPLayoutElement::upPreparation); });
  rebuild();
}

void SweepChart::set_data(const Sweep& sweep, ChartData chart) {
  chart_ = std::move(chart);
  run_labels_.clear();
  run_sound_.clear();
  run_ranked_.clear();
  run_tied_.clear();
  const std::optional<std::size_t> fastest = sweep.fastest();
  for (const Run& run : sweep.runs) {
    run_labels_.push_back(qt_text(run.label()));
    run_sound_.push_back(run.sound());
    run_ranked_.push_back(run.ranked());
    run_tied_.push_back(run.ranked() &&
                        compare_runs({&sweep, &sweep.runs[*fastest]}, {&sweep, &run}).outcome ==
                            Outcome::TooClose);
  }
  rebuild();
}

void SweepChart::set_current(std::optional<std::size_t> run) {
  current_ = run;
  replot(rpQueuedReplot);
}

void SweepChart::rebuild() {
  clearPlottables();
  dress_axes(*this);
  const bool has_lines = !chart_.series.empty() && chart_.ranking.empty();
  for (QCPAxis* axis : {xAxis, yAxis}) axis->setVisible(has_lines);
  if (has_lines) {
    set_up_key_axis();
    double highest = chart_.ceiling.value_or(0);
    for (std::size_t i = 0; i < chart_.series.size(); ++i) {
      add_series(i);
      for (const ChartPoint& point : chart_.series[i].points) highest = std::max(highest, point.figure.high);
    }
    for (const auto& [run, value] : chart_.beside) highest = std::max(highest, value);
    highest = highest > 0 ? highest : 1;
    yAxis->setRange(-0.03 * highest, 1.08 * highest);
    yAxis->setLabel(qt_text(chart_.metric->unit));
    axisRect()->setMargins({0, 24, Annotations::right_margin(chart_), 0});
  }
  replot(rpQueuedReplot);
}

void SweepChart::set_up_key_axis() {
  const std::vector<Setting>& columns = chart_.columns;
  const bool numeric = columns.size() > 1 && std::ranges::all_of(columns, [](const Setting& each) {
                         return each.quantity.has_value();
                       });
  const auto ticker = QSharedPointer<ValueTicker>::create(*xAxis);
  keys_.clear();
  for (const Setting& column : columns) {
    keys_.push_back(numeric ? static_cast<double>(column.quantity->amount)
                            : static_cast<double>(keys_.size()));
    ticker->addTick(keys_.back(), qt_text(column.text()));
  }
  const double first = keys_.front();
  const double last = keys_.back();
  // Values that span a factor of four, and crowd at the low end, were most likely multiplied.
  const bool logarithmic =
      numeric && first > 0 && last >= 4 * first && keys_[keys_.size() / 2] < (first + last) / 2;
  xAxis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  constexpr double share_of_margin = 0.03;
  if (logarithmic) {
    const double margin = std::pow(last / first, share_of_margin);
    xAxis->setRange(first / margin, last * margin);
  } else {
    const double margin = numeric ? share_of_margin * (last - first) : 0.5;
    xAxis->setRange(first - margin, last + margin);
  }
  xAxis->setTicker(ticker);
  xAxis->setLabel(axis_title(chart_));
}

QColor SweepChart::colour_of_series(std::size_t index) const {
  return theme().series(chart_.series.size() == 1 ? Theme::strongest_series : index);
}

void SweepChart::add_series(std::size_t index) {
  constexpr std::array shapes{QCPScatterStyle::ssCircle, QCPScatterStyle::ssSquare,
                              QCPScatterStyle::ssDiamond, QCPScatterStyle::ssTriangle};
  const QColor colour = colour_of_series(index);
  QCPGraph* line = addGraph();
  // When the colours run out, the dashes change.
  constexpr std::array dashes{Qt::SolidLine, Qt::DashLine, Qt::DotLine};
  line->setPen(QPen(colour, 2, dashes.at(index / Theme::series_colours % dashes.size())));
  line->setAdaptiveSampling(false);
  line->setScatterStyle(QCPScatterStyle(shapes.at(index % shapes.size()), colour, colour, 6));

  auto* whiskers = new QCPErrorBars(xAxis, yAxis);
  whiskers->setDataPlottable(line);
  whiskers->setPen(QPen(colour, 1));
  whiskers->setSymbolGap(0);
  whiskers->setWhiskerWidth(11);
  for (const auto& [run, column, figure] : chart_.series[index].points) {
    line->addData(keys_[column], figure.value);
    whiskers->addData(figure.value - figure.low, figure.high - figure.value);
  }
  whiskers->setVisible(std::ranges::any_of(chart_.series[index].points, [](const ChartPoint& point) {
    return point.figure.high > point.figure.low;
  }));
}

QPointF SweepChart::position_of(const ChartPoint& point) const {
  if (!chart_.ranking.empty()) return ranking_->row_of(point.run).center();
  return {xAxis->coordToPixel(keys_[point.column]), yAxis->coordToPixel(point.figure.value)};
}

const ChartPoint* SweepChart::point_near(QPointF position) const {
  if (!chart_.ranking.empty()) return ranking_->bar_at(position);
  double reach = 14;
  const ChartPoint* nearest = nullptr;
  for (const ChartSeries& series : chart_.series) {
    for (const ChartPoint& point : series.points) {
      if (const double distance = QLineF(position, position_of(point)).length(); distance < reach)
        std::tie(nearest, reach) = std::pair(&point, distance);
    }
  }
  return nearest;
}

void SweepChart::mouseMoveEvent(QMouseEvent* event) {
  const ChartPoint* point = point_near(event->position());
  setCursor(point == nullptr ? Qt::ArrowCursor : Qt::PointingHandCursor);
  if (point == nullptr) {
    QToolTip::hideText();
    return;
  }
  const auto number = [](double value) { return qt_text(format_significant(value)); };
  QString text =
      run_labels_[point->run] + '\n' + number(point->figure.value) + ' ' + qt_text(chart_.metric->unit);
  if (point->figure.high > point->figure.low)
    text += "\nHalf the passes: " + number(point->figure.low) + " to " + number(point->figure.high);
  QToolTip::showText(event->globalPosition().toPoint(), plain_tooltip(text), this);
}

void SweepChart::mousePressEvent(QMouseEvent* event) {
  if (const ChartPoint* point = point_near(event->position())) emit run_clicked(point->run);
}

}  // namespace copyscope
