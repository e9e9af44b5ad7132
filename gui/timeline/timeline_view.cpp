#include "gui/timeline/timeline_view.h"

#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/budget_bar.h"
#include "gui/timeline/iteration_stepper.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/overview_strip.h"
#include "gui/timeline/phase_strip.h"
#include "gui/timeline/teaching.h"
#include "gui/timeline/timeline_plot.h"
#include "profiling/base/text.h"

namespace copyscope {

TimelineView::TimelineView(Document& document, Selection& selection, Search& search)
    : selection_(selection),
      search_(search),
      plot_(new TimelinePlot),
      budget_(new BudgetBar(selection)),
      scroll_bar_(new QScrollBar(Qt::Vertical, plot_)),
      pages_(new QStackedLayout),
      note_(new ElidedLabel("muted", 12)),
      placeholder_(make_paragraph("", "muted", 14)),
      query_(new QLineEdit) {
  add_navigation(*plot_, selection);
  teaching_ = new Teaching(*plot_, document, selection);
  stepper_ = new IterationStepper(*plot_, selection);
  phases_ = new PhaseStrip(*plot_, selection);
  overview_ = new OverviewStrip(*plot_);
  controls_ = make_controls(document);
  add_key(*plot_, "Clear the Selection", "clear-selection", {Qt::Key_Escape}, [this] {
    if (teaching_->cancel()) return;
    if (!selection_.pick() && !selection_.range() && !query_->hasFocus()) {
      emit escaped();
      selection_.leave_slide();
    }
    selection_.select(std::nullopt);
    selection_.measure(std::nullopt);
    if (query_->hasFocus()) search_.set_text("");
    plot_->setFocus();
  });
  navigation_ = plot_->actions();
  plot_->addActions(teaching_->actions());

  auto* page = new QWidget;
  QBoxLayout* column = make_column(page, 0);
  for (QWidget* widget : QList<QWidget*>{budget_, controls_, phases_, stepper_, overview_})
    column->addWidget(widget);
  column->addWidget(plot_, 1);
  // Over the plot's margin, so that the tracks keep their width when it appears.
  make_row(plot_, 0, {0, Frame::ruler_height, 6, Frame::ruler_height})
      ->addWidget(scroll_bar_, 0, Qt::AlignRight);
  placeholder_->setObjectName("timeline-placeholder");
  placeholder_->setAlignment(Qt::AlignCenter);
  placeholder_->setMargin(30);
  pages_->addWidget(placeholder_);
  pages_->addWidget(page);
  setLayout(pages_);
  setMinimumHeight(200);
  setFocusProxy(plot_);

  connect(&selection, &Selection::lanes_changed, this, &TimelineView::show_lanes);
  connect(&document, &Document::markup_changed, this, &TimelineView::show_panes);
  connect(&selection, &Selection::pick_changed, this, [this] {
    plot_->edit([this](Scene& scene) {
      scene.select(selection_.pick());
      scene.evidence.reset();
    });
  });
  connect(&selection, &Selection::range_changed, this,
          [this] { plot_->edit([this](Scene& scene) { scene.measured = selection_.range(); }); });
  connect(&selection, &Selection::reveal_requested, this, [this](bool fit) {
    if (!selection_.pick()) return;
    if (fit) plot_->fit(scene().on_axis(*selection_.pick()));
    plot_->reveal(*selection_.pick());
  });
  connect(&selection, &Selection::limit_changed, this, [this] {
    show_panes();
    // Another rank is looked at in the same stretch of time.
    viewed_.rank = selection_.subject().rank;
    if (std::exchange(viewed_, selection_.subject()) != selection_.subject()) show_first_view();
    scroll_to_the_lead();
  });
  connect(&selection, &Selection::other_limit_changed, this, &TimelineView::show_panes);
  connect(&search, &Search::matches_changed, this, &TimelineView::show_strips);
  connect(stepper_, &IterationStepper::lining_up_changed, this, &TimelineView::show_panes);
  connect(phases_, &PhaseStrip::iteration_chosen, stepper_, &IterationStepper::go_to);
  connect(&selection, &Selection::slide_changed, this, &TimelineView::show_slide);
  connect(plot_, &TimelinePlot::picked, &selection, &Selection::select);
  connect(plot_, &TimelinePlot::measured, &selection, &Selection::measure);
  connect(plot_, &TimelinePlot::menu_requested, this, &TimelineView::show_menu);
  connect(plot_, &TimelinePlot::view_changed, this, &TimelineView::follow_the_plot);
  connect(scroll_bar_, &QScrollBar::valueChanged, plot_, &TimelinePlot::set_scroll);
  show_lanes(0);
}

void TimelineView::follow_the_plot() {
  const QSignalBlocker quiet(scroll_bar_);
  const int most = plot_->frame().most_scroll();
  scroll_bar_->setRange(0, most);
  scroll_bar_->setPageStep(plot_->height());
  scroll_bar_->setValue(scene().scroll);
  scroll_bar_->setVisible(most > 0);
  grouping_actions_.at(static_cast<int>(scene().tracks.grouping))->setChecked(true);
  if (left_out_ == scene().tracks.left_out) return;
  left_out_ = scene().tracks.left_out;
  show_strips();
  show_remark();
  emit parts_changed(scene().tracks);
}

const Scene& TimelineView::scene() const {
  return plot_->scene();
}

QList<QAction*> TimelineView::teaching_actions() const {
  return teaching_->actions();
}

void TimelineView::set_tracks(const TrackChoices& tracks) {
  plot_->edit([&](Scene& scene) { scene.tracks = tracks; });
}

std::optional<Interval> TimelineView::range() const {
  const Viewport view = plot_->view();
  return scene().panes.empty() ? std::nullopt
                               : std::optional(Interval{std::llround(view.start), std::llround(view.end)});
}

void TimelineView::set_range(Interval range, std::optional<std::size_t> lined_up_at) {
  wants_first_view_ = false;
  plot_->edit([&](Scene& scene) {
    scene.range = {range.start, range.end};
    scene.lined_up_at = lined_up_at;
  });
}

void TimelineView::show_evidence(const Note& evidence) {
  plot_->fit(evidence.time());
  plot_->edit([&](Scene& scene) { scene.evidence = evidence; });
  if (!selection_.pick()) return;
  // The evidence must not lie in a track that is folded or left out.
  for (const Track& track : selection_.lanes()->tracks) {
    if (track.group == TrackGroup::Rank || !track_holds(track, selection_.pick()->item)) continue;
    plot_->edit([&](Scene& scene) {
      scene.tracks.left_out.erase(copyscope::lower(track.label));
      scene.tracks.folded.erase(track.section);
    });
    const Frame frame = plot_->frame();
    if (const PlacedTrack* placed = frame.find_track(track.key(), 0); placed != nullptr && placed->folded)
      plot_->toggle_folded(track.key());
  }
  plot_->reveal(*selection_.pick());
}

void TimelineView::show_rank(std::size_t rank, std::optional<Interval> time) {
  if (time) {
    const Loop* loop = stepper_->has_loop() ? selection_.program()->main_loop() : nullptr;
    const std::size_t iteration = loop == nullptr ? 0 : loop->iteration_at(time->start);
    if (loop != nullptr && loop->iteration(iteration) == *time) {
      stepper_->go_to({0, iteration});
    } else {
      plot_->jump_to(scene().view_of_iteration(*time));
    }
  }
  plot_->reveal_rank(0, rank, true);
}

void TimelineView::scroll_to_the_lead() {
  if (scene().panes.size() == 1 && scene().panes.front().lead != none)
    plot_->reveal_rank(0, scene().panes.front().lead, false);
}

void TimelineView::show_slide() {
  if (const NamedView* slide = selection_.slide()) {
    set_tracks(slide->tracks);
    set_range(slide->time, slide->lined_up_at);
  }
  if (selection_.slide() != nullptr || scene().slide_notes) show_panes();
}

void TimelineView::show_note(const Note& own, std::size_t side) {
  if (side >= scene().panes.size()) return;
  const Note note = own.shifted(scene().panes[side].shift);
  const Viewport view = plot_->view();
  if (view.x_of(note.time().start) >= 0 && view.x_of(note.time().end) <= view.width) return;
  const double middle = static_cast<double>(note.start + note.end) / 2;
  const double half = std::max(view.span() / 2, static_cast<double>(note.time().length()));
  plot_->show_range(middle - half, middle + half);
}

void TimelineView::set_presenting(std::optional<double> scale) {
  presenting_ = scale.has_value();
  show_strips();
  plot_->findChild<QAction*>("find")->setEnabled(!scale);
  budget_->set_scale(scale.value_or(1));
  plot_->set_scale(scale.value_or(1));
  plot_->setFocus();
}

void TimelineView::show_strips() {
  const bool has_phases = phases_->placed() != nullptr;
  controls_->setVisible(!presenting_);
  // The bar of causes is of one run. Above two, it would seem to be of both.
  budget_->setVisible(scene().tracks.shows("causes") && !selection_.other());
  phases_->setVisible(!presenting_ && has_phases);
  stepper_->setVisible(!presenting_ && stepper_->has_loop());
  // Only the overview shows where a search's matches are.
  overview_->setVisible(!presenting_ && (!has_phases || search_.matches() != nullptr));
}

void TimelineView::show_remark() {
  const Run* run = selection_.run();
  std::string text;
  if (run != nullptr && is_slowed_by_tracing(*run))
    text = (selection_.other() ? "A: " : "") + tracing_note(*run);
  if (!left_out_.empty())
    text = "Left out: " + join_words({left_out_.begin(), left_out_.end()}, "and") + ". Shift+X shows all.";
  note_->setText(selection_.loading() ? "Loading the timeline…" : qt_text(text));
}

void TimelineView::show_first_view() {
  const bool comparing = scene().panes.size() > 1;
  if (!selection_.subject().is_whole()) {
    plot_->jump_to(selection_.structure()->scope().time().reach());
  } else if (comparing && scene().basis == Basis::Work) {
    plot_->jump_to({selection_.program()->work.start, scene().length()});
  } else if (headline_loop(*selection_.run()) != nullptr &&
             (!comparing || scene().basis == Basis::Iteration)) {
    stepper_->go_to(stepper_->typical());
  } else {
    plot_->edit([](Scene& scene) { scene.range.reset(); });
  }
}

void TimelineView::show_panes() {
  plot_->edit([this](Scene& scene) {
    scene.panes.clear();
    scene.hovered.reset();
    scene.slide_notes = selection_.slide() == nullptr ? std::nullopt : selection_.slide()->notes;
    if (selection_.lanes()) {
      scene.show({selection_.sweep(), selection_.run()}, selection_.lanes());
      if (selection_.lanes(1)) {
        const auto [a, b] = selection_.compared();
        scene.stack(a, b, selection_.lanes(1));
      }
    }
    scene.select(selection_.pick());
  });
}

void TimelineView::show_lanes(std::size_t side) {
  // A range that is set while the events load is kept for them.
  if (!selection_.lanes(side)) {
    plot_->forget_history();
    const bool keeps_view =
        side == 1 && (selection_.program() != nullptr || !selection_.subject().is_whole());
    if (side == 0 || (selection_.other() && keeps_view)) wants_first_view_ = true;
    plot_->edit([&](Scene& scene) {
      if (!keeps_view) scene.range.reset();
      if (side == 0) scene.lined_up_at.reset();
      scene.evidence.reset();
      if (side == 1) scene.scroll = 0;
      // Two runs with all their streams leave no room to see either.
      if (side == 1 && selection_.other() && scene.tracks.grouping == Grouping::Both)
        scene.tracks.grouping = Grouping::Engines;
    });
  }
  show_panes();
  show_strips();
  if (wants_first_view_ && selection_.lanes()) {
    wants_first_view_ = selection_.loading();
    if (selection_.lanes(side) && (selection_.program() != nullptr || !selection_.subject().is_whole())) {
      show_first_view();
      if (side == 0) plot_->forget_history();
    }
  }
  if (side == 0) viewed_ = selection_.subject();
  // The plot has its size only once the strips above it have been laid out.
  QTimer::singleShot(0, this, &TimelineView::scroll_to_the_lead);
  const Run* run = selection_.run();
  show_remark();
  QString why = selection_.load_error();
  if (run == nullptr) why = "Compose an experiment on the left, then press Run.\nIts timeline appears here.";
  if (run != nullptr && !run->trace)
    why = run->diagnostics.empty() ? "This run has no timeline." : qt_text(run->diagnostics.back().message);
  placeholder_->setText(why);
  pages_->setCurrentIndex(why.isEmpty() ? 1 : 0);
}

}  // namespace copyscope
