#include "gui/timeline/iteration_stepper.h"

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/timeline_plot.h"
#include "profiling/analysis/program_summary.h"

namespace copyscope {

IterationStepper::IterationStepper(TimelinePlot& plot, Selection& selection)
    : plot_(plot), selection_(selection), caption_(new ElidedLabel("", 12, true)) {
  caption_->setObjectName("iteration");
  add_separator(plot);
  const auto go_in_this_loop = [this](std::size_t (Loop::*which)() const) {
    const IterationIndex here = selection_.iteration().value_or(IterationIndex());
    go_to({here.loop, (loop_of(here).*which)()});
  };
  steps_ = {add_key(plot, "Previous Iteration", "iteration-previous", {Qt::Key_J}, [this] { step(false); }),
            add_key(plot, "Next Iteration", "iteration-next", {Qt::Key_K}, [this] { step(true); }),
            add_key(plot, "Typical Iteration", "iteration-typical", {Qt::Key_T},
                    [go_in_this_loop] { go_in_this_loop(&Loop::typical); }),
            add_key(plot, "Slowest Iteration", "iteration-slowest", {Qt::SHIFT | Qt::Key_T},
                    [go_in_this_loop] { go_in_this_loop(&Loop::slowest); })};
  QBoxLayout* row = make_row(this, 4, {Frame::tracks_left, 0, 20, 3});
  row->addWidget(caption_, 1);
  const QStringList texts{"‹ Previous", "Next ›", "Typical", "Slowest"};
  for (int i = 0; i < steps_.size(); ++i) {
    QAction* action = steps_[i];
    QPushButton* button = make_action_button(texts[i], action);
    button->setFocusPolicy(Qt::NoFocus);
    connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    row->addWidget(button);
  }
  connect(&plot, &TimelinePlot::view_changed, this, &IterationStepper::follow_the_view);
  connect(&selection, &Selection::iteration_changed, this, &IterationStepper::describe);
  connect(&selection, &Selection::run_changed, this, [this] {
    own_view_.reset();
    describe();
  });
  describe();
}

bool IterationStepper::has_loop() const {
  return selection_.program() != nullptr && !selection_.program()->loops.empty();
}

const Loop& IterationStepper::loop_of(IterationIndex index) const {
  return selection_.program()->loops.at(index.loop);
}

IterationIndex IterationStepper::typical() const {
  return {0, loop_of({}).typical()};
}

IterationIndex IterationStepper::nearest() const {
  const Nanoseconds middle = std::llround((plot_.view().start + plot_.view().end) / 2);
  const std::vector<Loop>& loops = selection_.program()->loops;
  const auto closest = std::ranges::min_element(loops, {}, [middle](const Loop& loop) {
    return std::max(loop.span().start - middle, middle - loop.span().end);
  });
  return {static_cast<std::size_t>(closest - loops.begin()), closest->iteration_at(middle)};
}

void IterationStepper::go_to(IterationIndex index) {
  std::optional<std::size_t> lined_up_at;
  if (index.loop == 0 && index != typical()) lined_up_at = index.iteration;
  if (lined_up_at != plot_.scene().lined_up_at) {
    plot_.edit([&](Scene& scene) { scene.lined_up_at = lined_up_at; });
    emit lining_up_changed();
  }
  plot_.jump_to(plot_.scene().view_of_iteration(loop_of(index).iteration(index.iteration)));
  own_view_ = plot_.scene().range;
  selection_.set_iteration(index);
}

void IterationStepper::step(bool forward) {
  if (!selection_.iteration()) return go_to(nearest());
  IterationIndex index = *selection_.iteration();
  if (forward && index.iteration + 1 < loop_of(index).iterations()) ++index.iteration;
  if (!forward && index.iteration > 0) --index.iteration;
  go_to(index);
}

void IterationStepper::follow_the_view() {
  if (!has_loop() || plot_.scene().panes.empty() || (own_view_ && own_view_ == plot_.scene().range)) return;
  own_view_.reset();
  // In a view of more iterations than this, no one of them is on show.
  constexpr double most_in_view = 3;
  const IterationIndex index = nearest();
  const Interval time = loop_of(index).iteration(index.iteration);
  const Viewport view = plot_.view();
  const bool is_on_show = view.span() <= most_in_view * static_cast<double>(time.length()) &&
                          view.x_of(time.start) <= view.width / 2.0 &&
                          view.x_of(time.end) >= view.width / 2.0;
  selection_.set_iteration(is_on_show ? std::optional(index) : std::nullopt);
}

void IterationStepper::describe() {
  for (QAction* action : steps_) action->setEnabled(has_loop());
  if (!has_loop()) return;
  const auto count = [](std::size_t number) {
    return qt_text(format_count(static_cast<std::int64_t>(number)));
  };
  const std::optional<IterationIndex>& shown = selection_.iteration();
  set_look(caption_, "role", shown ? "accent" : "muted");
  if (!shown) {
    caption_->setText("The main loop has " + count(loop_of({}).iterations()) + " iterations");
    return;
  }
  const Loop& loop = loop_of(*shown);
  QString text = QString("Iteration %1 of %2").arg(count(shown->iteration + 1), count(loop.iterations()));
  if (shown->loop > 0) text += QString(" in loop %1").arg(shown->loop + 1);
  if (shown->iteration < loop.warm_up) {
    text += ", warm-up";
  } else if (!loop.counts(shown->iteration)) {
    text += ", watched";
  } else if (shown->iteration == loop.typical()) {
    text += ", typical";
  } else if (shown->iteration == loop.slowest()) {
    text += ", slowest";
  }
  caption_->setText(text);
  steps_[0]->setEnabled(shown->iteration > 0);
  steps_[1]->setEnabled(shown->iteration + 1 < loop.iterations());
}

}  // namespace copyscope
