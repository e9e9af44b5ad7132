#include "gui/composer/forecast.h"

#include <QPainter>

#include "engine/app/use_cases/simulated_runner.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/prediction/model/simulator.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr int forecast_text_height = 17;
constexpr int forecast_lane_height = 7;

}  // namespace

Forecast::Forecast(Draft& draft, Selection& selection, const RunControl& control)
    : draft_(draft), selection_(selection), control_(control) {
  setObjectName("forecast");
  setAccessibleName("The predicted timeline");
  setCheckable(true);
  setCursor(Qt::PointingHandCursor);
  setFixedHeight(forecast_text_height + 3 * forecast_lane_height);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  constexpr int milliseconds_after_a_key = 80;
  pause_.setSingleShot(true);
  pause_.setInterval(milliseconds_after_a_key);
  connect(&pause_, &QTimer::timeout, this, &Forecast::start);
  const auto soon = [this] { pause_.start(); };
  connect(&draft, &Draft::changed, this, soon);
  connect(&selection, &Selection::run_changed, this, soon);
  connect(&control, &RunControl::device_changed, this, soon);
  connect(this, &QAbstractButton::clicked, this, &Forecast::stack);
  connect(&selection, &Selection::other_changed, this, [this] {
    if (!stacking_) setChecked(false);
  });
}

Forecast::Result Forecast::predict(const CheckedExperiment& checked, std::size_t point,
                                   const DeviceProfile& profile) {
  const Plan plan = checked.plan(point);
  const Trace trace = simulate(plan, profile);
  Run run{.name = "Predicted: " + checked.run_name(point),
          .samples = {trace.length()},
          .traffic = plan.traffic()};
  run.attach(trace);
  Sweep sweep = SimulatedRunner(profile).blank_sweep();
  sweep.name = checked.experiment.name;
  sweep.planned_runs = 1;
  sweep.runs = {run};
  Result result{std::move(sweep)};
  const EventColumns& events = trace.columns();
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_gpu_work(events.kind[id])) continue;
    auto& lane = result.shares.at(row_in_miniature(lane_kind(trace, id)));
    const double start = columns * ratio(events.start[id], trace.length());
    const double end = columns * ratio(events.end[id], trace.length());
    for (auto at = static_cast<std::size_t>(start); at < columns && static_cast<double>(at) < end; ++at)
      lane.at(at) += std::min(end, static_cast<double>(at + 1)) - std::max(start, static_cast<double>(at));
  }
  return result;
}

void Forecast::start() {
  constexpr double most_operations = 300'000;
  job_.cancel();
  const CheckedExperiment& checked = draft_.checked();
  if (checked.runs.empty()) return show_result(std::nullopt, "No prediction until the errors are fixed");
  const std::size_t point = selection_.run() == nullptr ? 0 : run_named(checked, selection_.run()->name);
  if (!checked.runs[point].refusal.empty())
    return show_result(std::nullopt, qt_text(checked.runs[point].refusal));
  if (checked.runs[point].cost.operations > most_operations)
    return show_result(std::nullopt, "Too many operations to predict while you type");
  job_.start([checked, point, profile = control_.profile()](
                 const Task& /*task*/) { return predict(checked, point, profile); },
             [this, label = point_label(checked.runs[point].point)](Result result) {
               const QString words =
                   "Simulated: " + duration_text(result.sweep.runs.front().samples.front()) +
                   (label.empty() ? "" : " for " + qt_text(label));
               show_result(std::move(result), words);
             },
             [this](const QString& message) { show_result(std::nullopt, message); });
}

void Forecast::show_result(std::optional<Result> result, const QString& words) {
  result_ = std::move(result);
  setText(words);
  setToolTip(plain_tooltip(!result_ ? words
                                    : words + ". " + qt_text(result_->sweep.provenance()) +
                                          ". Click to stack it under the run on show."));
  if (isChecked() && result_) stack();
  update();
}

void Forecast::stack() {
  if (!result_ || !selection_.lanes()) setChecked(false);
  stacking_ = true;
  selection_.compare_with(isChecked() ? std::optional(result_->sweep) : std::nullopt);
  stacking_ = false;
}

void Forecast::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setFont(ui_font(12));
  painter.setPen(isChecked() || hasFocus() ? theme().accent : theme().muted);
  painter.drawText(QRect(0, 0, width(), forecast_text_height), Qt::AlignLeft | Qt::AlignTop,
                   painter.fontMetrics().elidedText(text(), Qt::ElideRight, width()));
  constexpr std::array kinds{LaneKind::Upload, LaneKind::Kernel, LaneKind::Download};
  for (int lane = 0; lane < std::ssize(kinds); ++lane) {
    const int top = forecast_text_height + lane * forecast_lane_height;
    painter.fillRect(0, top, width(), forecast_lane_height - 1, theme().grid);
    for (int x = 0; result_ && x < width(); ++x) {
      QColor ink = theme().ink(kinds.at(lane));
      ink.setAlphaF(static_cast<float>(std::min(1.0, result_->shares.at(lane).at(x * columns / width()))));
      painter.fillRect(x, top, 1, forecast_lane_height - 1, ink);
    }
  }
}

}  // namespace copyscope
