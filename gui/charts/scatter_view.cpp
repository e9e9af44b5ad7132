#include "gui/charts/scatter_view.h"

#include "gui/charts/scatter_chart.h"
#include "gui/theme/widgets.h"

namespace copyscope {

ScatterView::ScatterView(Selection& selection)
    : selection_(selection), chart_(new ScatterChart), hint_(new ElidedLabel("muted", 12)) {
  hint_->setObjectName("scatter-hint");
  hint_->setContentsMargins(20, 6, 20, 0);
  QBoxLayout* column = make_column(this, 0);
  column->addWidget(hint_);
  column->addWidget(chart_, 1);
  connect(&selection, &Selection::lanes_changed, this, [this](std::size_t side) {
    stale_ = stale_ || side == 0;
    refresh();
  });
  connect(&selection, &Selection::pick_changed, this, &ScatterView::show_pick);
  connect(chart_, &ScatterChart::copy_clicked, this, [this](EventId copy) { selection_.go_to(copy); });
}

void ScatterView::showEvent(QShowEvent* /*event*/) {
  refresh();
}

void ScatterView::refresh() {
  if (!stale_ || !isVisible()) return;
  stale_ = false;
  job_.cancel();
  chart_->set_data({});
  hint_->setText(
      selection_.loading() || selection_.lanes() ? "" : "A run's copies appear here, by size and bandwidth.");
  if (!selection_.lanes()) return;
  job_.start([sweep = selection_.sweep()->with_only(selection_.index()->run), index = selection_.lanes()](
                 const Task& task) { return copy_scatter(sweep, index->trace, task); },
             [this, of_job = !selection_.lanes()->ranks.empty()](CopyScatter scatter) {
               const QString whose = of_job ? "These are the copies of all ranks. " : "";
               hint_->setText(scatter.points.empty()
                                  ? "This run has no uploads or downloads of a known size."
                                  : whose + qt_text(scatter.curve_source) + " Click a copy to select it.");
               chart_->set_data(std::move(scatter));
               show_pick();
             },
             [this](const QString& message) {
               stale_ = true;
               hint_->setText(failure_text(message));
             });
}

void ScatterView::show_pick() {
  const std::optional<Pick>& pick = selection_.pick();
  std::optional<QPointF> copy;
  if (pick && pick->side == 0 && pick->item.event != none) {
    const Event event = selection_.lanes()->trace.event(pick->item.event);
    if (is_transfer(event.kind) && event.bytes > 0)
      copy =
          QPointF(ratio(event.bytes, std::int64_t{event.merged} + 1), ratio(event.bytes, event.duration()));
  }
  chart_->set_current(copy);
}

}  // namespace copyscope
