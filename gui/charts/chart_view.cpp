#include "gui/charts/chart_view.h"

#include "gui/charts/sweep_chart.h"
#include "gui/theme/widgets.h"

namespace copyscope {

namespace {

std::string chart_hint(const ChartData& chart) {
  if (chart.metric == nullptr) return "";
  if (chart.parameter.empty()) return "Give a parameter several values to get a curve.";
  const bool has_bars = !chart.ranking.empty();
  if (!chart.beside.empty()) return (has_bars ? "Grey lines: " : "Grey rings: ") + chart.beside_label;
  return has_bars ? "Click a bar to open its run." : "Click a point to open its run.";
}

}  // namespace

ChartView::ChartView(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      chart_(new SweepChart),
      metrics_(new Dropdown("chart-figure")),
      parameters_(new Dropdown("chart-parameter")),
      against_(make_label("against", "muted")),
      hint_(new ElidedLabel("muted", 12)) {
  metrics_->setAccessibleName("The chart's figure");
  parameters_->setAccessibleName("The chart's parameter");
  hint_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  QBoxLayout* controls = make_row(nullptr, 8, {20, 8, 20, 0});
  controls->addWidget(metrics_);
  controls->addWidget(against_);
  controls->addWidget(parameters_);
  controls->addWidget(hint_, 1);
  QBoxLayout* column = make_column(this, 0);
  column->addLayout(controls);
  column->addWidget(chart_, 1);
  setMinimumHeight(170);

  connect(&document, &Document::results_changed, this, &ChartView::refresh);
  connect(&selection, &Selection::run_changed, this, &ChartView::refresh);
  connect(metrics_, &QComboBox::activated, this,
          [this] { choose(parameter_, metrics_->currentData().toString().toStdString()); });
  connect(parameters_, &QComboBox::activated, this,
          [this] { choose(parameters_->currentText().toStdString(), metric_); });
  connect(chart_, &SweepChart::run_clicked, this,
          [this](std::size_t run) { selection_.show_run({selection_.index()->sweep, run}); });
  refresh();
}

void ChartView::choose(std::string parameter, std::string metric) {
  parameter_ = std::move(parameter);
  metric_ = std::move(metric);
  refresh();
}

void ChartView::refresh() {
  const Sweep no_runs;
  const Sweep& sweep = selection_.sweep() == nullptr ? no_runs : *selection_.sweep();
  ChartData fresh = chart_data(sweep, parameter_, metric_);
  if (selection_.index()) add_sweep_beside(fresh, document_.session(), selection_.index()->sweep);
  chart_->set_data(sweep, std::move(fresh));
  chart_->set_current(selection_.index() ? std::optional(selection_.index()->run) : std::nullopt);
  const ChartData& shown = chart_->chart();

  // Refilling a list that is open would move it under the pointer, as runs come in.
  if (!metrics_->view()->isVisible() && !parameters_->view()->isVisible()) {
    metrics_->clear();
    for (const Metric* each : available_metrics(sweep))
      metrics_->addItem(qt_text(each->title), qt_text(each->key));
    if (shown.metric != nullptr) metrics_->setCurrentText(qt_text(shown.metric->title));
    parameters_->clear();
    for (const std::string& name : swept_parameters(sweep)) parameters_->addItem(qt_text(name));
    parameters_->setCurrentText(qt_text(shown.parameter));
  }
  metrics_->setVisible(shown.metric != nullptr);
  against_->setVisible(!shown.parameter.empty());
  parameters_->setVisible(!shown.parameter.empty());
  hint_->setText(qt_text(chart_hint(shown)));
}

}  // namespace copyscope
